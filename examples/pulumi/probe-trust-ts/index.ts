// An App Runner service whose access role the deployer may probe.
import * as aws from "@pulumi/aws";
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

// The user or role behind the current session.
const deployer = aws.iam.getSessionContextOutput({ arn: aws.getCallerIdentityOutput().arn });

const role = new aws.iam.Role("access", {
  assumeRolePolicy: pulumi.jsonStringify({
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Action: "sts:AssumeRole",
        Principal: { Service: "build.apprunner.amazonaws.com" },
      },
      // The cost: the deployer can now act as this role. The session name only marks such
      // sessions in CloudTrail, and does not limit them.
      {
        Effect: "Allow",
        Action: "sts:AssumeRole",
        Principal: { AWS: deployer.issuerArn },
        Condition: { StringEquals: { "sts:RoleSessionName": "iamready" } },
      },
    ],
  }),
});

const ecr = new aws.iam.RolePolicyAttachment("ecr", {
  role: role.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AWSAppRunnerServicePolicyForECRAccess",
});

const ready = new iamready.ReadyRole("access", {
  role,
  policies: [ecr],
  sessionName: "iamready",
  minEvidence: "assumed",
});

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
