// An ECS service whose first task starts after its task and execution roles are ready.
import * as aws from "@pulumi/aws";
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const assumeRolePolicy = aws.iam.assumeRolePolicyForPrincipal({
  Service: "ecs-tasks.amazonaws.com",
});

const executionRole = new aws.iam.Role("execution", { assumeRolePolicy });
const pull = new aws.iam.RolePolicyAttachment("pull", {
  role: executionRole.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy",
});
const execution = new iamready.ReadyRole("execution", { role: executionRole, policies: [pull] });

const taskRole = new aws.iam.Role("task", { assumeRolePolicy });
const read = new aws.iam.RolePolicy("read", {
  role: taskRole.name,
  policy: JSON.stringify({
    Version: "2012-10-17",
    Statement: [
      { Effect: "Allow", Action: "s3:GetObject", Resource: `${config.require("bucketArn")}/*` },
    ],
  }),
});
const task = new iamready.ReadyRole("task", { role: taskRole, policies: [read] });

const definition = new aws.ecs.TaskDefinition("app", {
  family: "app",
  requiresCompatibilities: ["FARGATE"],
  networkMode: "awsvpc",
  cpu: "256",
  memory: "512",
  executionRoleArn: execution.roleArn,
  taskRoleArn: task.roleArn,
  containerDefinitions: JSON.stringify([{ name: "app", image: config.require("image") }]),
});

const service = new aws.ecs.Service("app", {
  cluster: new aws.ecs.Cluster("app").arn,
  taskDefinition: definition.arn,
  launchType: "FARGATE",
  desiredCount: 1,
  networkConfiguration: { subnets: config.requireObject<string[]>("subnets") },
});

export const serviceName = service.name;
