// A deployed service to which a witness is added, and whose policy is then edited.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { Witness } from "../../../../modules/pulumi-witness";

const config = new pulumi.Config();
const role = new aws.iam.Role("access", { name: "app", assumeRolePolicy: config.require("trust") });
const inline = new aws.iam.RolePolicy("pull", {
  role: role.name,
  policy: config.require("policy"),
});

const accessRoleArn = config.requireBoolean("witness")
  ? new Witness("access", {
      roleArn: role.arn,
      roleUniqueId: role.uniqueId,
      policyDocuments: [inline.policy],
      settle: "0s",
    }).roleArn
  : role.arn;

const service = new aws.apprunner.Service("web", {
  serviceName: "web-app",
  sourceConfiguration: {
    authenticationConfiguration: { accessRoleArn },
    imageRepository: { imageIdentifier: "app:1", imageRepositoryType: "ECR" },
  },
});

export const serviceId = service.id;
