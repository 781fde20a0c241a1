// A component of the same shape as awsx's: it makes two roles and a task definition that uses them.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";

export class Task extends pulumi.ComponentResource {
  readonly arn: pulumi.Output<string>;

  constructor(name: string, image: string, opts?: pulumi.ComponentResourceOptions) {
    super("example:index:Task", name, {}, opts);
    const child = { parent: this };
    const assumeRolePolicy = JSON.stringify(
      aws.iam.assumeRolePolicyForPrincipal({ Service: "ecs-tasks.amazonaws.com" }),
    );
    const execution = new aws.iam.Role(`${name}-execution`, { assumeRolePolicy }, child);
    const policyArn = "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy";
    new aws.iam.RolePolicyAttachment(`${name}-pull`, { role: execution.name, policyArn }, child);

    const definition = {
      family: name,
      executionRoleArn: execution.arn,
      taskRoleArn: new aws.iam.Role(`${name}-task`, { assumeRolePolicy }, child).arn,
      containerDefinitions: JSON.stringify([{ name, image, memory: 512 }]),
    };
    this.arn = new aws.ecs.TaskDefinition(name, definition, child).arn;
  }
}
