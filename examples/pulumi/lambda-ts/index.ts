// A Lambda function that waits for its role and its log policy.
import * as aws from "@pulumi/aws";
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

const role = new aws.iam.Role("function", {
  assumeRolePolicy: aws.iam.assumeRolePolicyForPrincipal({ Service: "lambda.amazonaws.com" }),
});

const logs = new aws.iam.RolePolicyAttachment("logs", {
  role: role.name,
  policyArn: "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole",
});

const ready = new iamready.ReadyRole("function", { role, policies: [logs] });

const hello = new aws.lambda.Function("hello", {
  role: ready.roleArn,
  runtime: "nodejs22.x",
  handler: "index.handler",
  code: new pulumi.asset.AssetArchive({
    "index.mjs": new pulumi.asset.StringAsset('export const handler = async () => "hello";'),
  }),
});

export const functionName = hello.name;
