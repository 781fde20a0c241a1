// An App Runner service that waits for a witness role, however slow IAM is.
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { Witness } from "../../../modules/pulumi-witness";

const role = new aws.iam.Role("access", {
  assumeRolePolicy: JSON.stringify({
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Action: "sts:AssumeRole",
        Principal: { Service: "build.apprunner.amazonaws.com" },
      },
    ],
  }),
});

const ecr = new aws.iam.RolePolicyAttachment("ecr", {
  role: role.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AWSAppRunnerServicePolicyForECRAccess",
});

const ready = new Witness("access", { role, policies: [ecr] });

const service = new aws.apprunner.Service("web", {
  serviceName: "web-app",
  sourceConfiguration: {
    authenticationConfiguration: { accessRoleArn: ready.roleArn },
    imageRepository: {
      imageIdentifier: new pulumi.Config().require("image"),
      imageRepositoryType: "ECR",
    },
  },
});

export const url = service.serviceUrl;
