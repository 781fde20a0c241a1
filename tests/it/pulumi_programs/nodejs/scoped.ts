// A role and its gate, with the default AWS provider or with one for the profile `scoped`.
import * as aws from "@pulumi/aws";
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

const profile = new pulumi.Config().get("scoped");
const provider = profile
  ? new aws.Provider("scoped", { profile, region: "ap-south-1" })
  : undefined;

const assumeRolePolicy = JSON.stringify(
  aws.iam.assumeRolePolicyForPrincipal({ Service: "lambda.amazonaws.com" }),
);
const policy = '{"Statement": {"Effect": "Allow", "Action": "ecr:*", "Resource": "*"}}';
const role = new aws.iam.Role("role", { name: profile ?? "app", assumeRolePolicy }, { provider });
const pull = new aws.iam.RolePolicy(
  "pull",
  { role: role.name, name: "pull", policy },
  { provider },
);

const providers = provider ? [provider] : [];
new iamready.ReadyRole("ready", { role, policies: [pull], settle: "0s" }, { providers });
