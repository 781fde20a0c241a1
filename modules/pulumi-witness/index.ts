// A gate for a role that only an AWS service can assume, which also holds on a slow day.
import { createHash } from "node:crypto";
import * as aws from "@pulumi/aws";
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

/**
 * Gates a role, and also waits for a witness: a role with no permissions that is written after
 * the role's policies, and that the deployer can assume once STS has that write.
 *
 * AWS promises no order between writes, so this is a strong hint and not a proof. It never opens
 * sooner than a gate with the same inputs.
 */
export class Witness extends pulumi.ComponentResource {
  /** The gated role's ARN, for its consumers. It is known whenever the input is. */
  readonly roleArn: pulumi.Output<string>;
  /** The gated role's name, on the same terms. */
  readonly roleName: pulumi.Output<string>;

  constructor(
    name: string,
    args: WholeWitnessArgs | WitnessArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("iamready-witness:index:Witness", name, {}, opts);
    const child = { parent: this };
    const { deployerArn, witnessRole, regions, settle, timeout, ...expected } = args;

    // With `role`, both gates are `ReadyRole`s, and so take the AWS provider's settings.
    const Gate = "role" in expected ? iamready.ReadyRole : iamready.RoleReadiness;
    const gate = new Gate(
      name,
      { ...expected, settle, timeout } as iamready.RoleReadinessArgs,
      child,
    );

    // The hash depends on the policies, so the witness is written after them, and again after
    // each edit. Until STS has that write, it refuses the new external id.
    const externalId = pulumi.output("role" in expected ? counted(expected) : expected).apply(hash);
    const trustPolicy = pulumi.jsonStringify({
      Version: "2012-10-17",
      Statement: [
        {
          Effect: "Allow",
          Action: "sts:AssumeRole",
          Principal: { AWS: deployerArn ?? currentDeployer(child) },
          Condition: { StringEquals: { "sts:ExternalId": externalId } },
        },
      ],
    });
    const witness = new aws.iam.Role(
      `${name}-witness`,
      {
        description: "Has no permissions. Shows when IAM changes have reached STS.",
        ...witnessRole,
        assumeRolePolicy: trustPolicy,
      },
      child,
    );
    const witnessed = new Gate(
      `${name}-witness`,
      {
        roleArn: witness.arn,
        roleUniqueId: witness.uniqueId,
        trustPolicy,
        externalId,
        minEvidence: "assumed",
        regions,
        settle,
        timeout,
      },
      child,
    );

    // A URN resolves once its resource is done and, unlike the ARN of a witness that is yet to be
    // made, is known in previews. An unknown here would replace the consumers.
    const afterBoth = (output: pulumi.Output<string>): pulumi.Output<string> =>
      pulumi.all([output, witnessed.urn]).apply(([value]) => value);
    this.roleArn = afterBoth(gate.roleArn);
    this.roleName = afterBoth(gate.roleName);
    this.registerOutputs({ roleArn: this.roleArn, roleName: this.roleName });
  }
}

/** A `ReadyRole`'s inputs. `regions` says where the witness is assumed. */
export interface WholeWitnessArgs extends Omit<iamready.ReadyRoleArgs, NotTaken>, OwnArgs {
  /** It needs a `uniqueId`, as nothing else rewrites the witness when the role is created again. */
  role: pulumi.Input<{ arn: pulumi.Input<string>; uniqueId: pulumi.Input<string> }>;
}

/**
 * A `RoleReadiness`'s inputs. Take each policy from its attachment or inline policy, or the witness
 * may be written first. `regions` says where the witness is assumed.
 */
export interface WitnessArgs extends Omit<iamready.RoleReadinessArgs, NotTaken>, OwnArgs {
  /** Required here, as nothing else rewrites the witness when the role is created again. */
  roleUniqueId: pulumi.Input<string>;
}

type NotTaken = "externalId" | "sessionName" | "mode" | "minEvidence";

interface OwnArgs {
  /** The user or role that iamready calls AWS as. Defaults to the AWS provider's. */
  deployerArn?: pulumi.Input<string>;
  /** For accounts with rules on how roles are made. */
  witnessRole?: Pick<aws.iam.RoleArgs, "name" | "path" | "permissionsBoundary" | "tags">;
}

/** What counts of a whole resource. Its other properties, such as tags, grant nothing. */
const FIELDS = [
  "arn",
  "uniqueId",
  "assumeRolePolicy",
  "id",
  "policyId",
  "name",
  "policy",
  "policyArn",
  "policyArns",
  "policyNames",
  "roleId",
  "assumeRolePolicyDocument",
  "policyName",
  "policyDocument",
];

/** The inputs with each resource as a plain object, which can be hashed. */
function counted({ role, policies, ...rest }: iamready.ReadyRoleArgs): object {
  const plain = (resource: Record<string, unknown>): object =>
    Object.fromEntries(FIELDS.map((field) => [field, resource[field]]));
  const each = (item: unknown): object[] => {
    if (Array.isArray(item)) {
      return item.flatMap(each);
    }
    return item ? [plain(item as Record<string, unknown>)] : [];
  };
  const resources = pulumi.output([role, policies ?? []]).apply(each);
  return { ...rest, resources };
}

/** A trust policy that named the session itself would admit no later one. */
function currentDeployer(options: pulumi.InvokeOptions): pulumi.Output<string> {
  const { arn } = aws.getCallerIdentityOutput({}, options);
  return aws.iam.getSessionContextOutput({ arn }, options).issuerArn;
}

/** The order of keys and of list items does not count, as it does not for a gate. */
function hash(value: unknown): string {
  let parts = [JSON.stringify(value)];
  if (Array.isArray(value)) {
    parts = value.map(hash);
  } else if (typeof value === "object" && value !== null) {
    const set = Object.entries(value).filter(([, item]) => item !== undefined);
    parts = set.map(([key, item]) => `${key}=${hash(item)}`);
  }
  return createHash("sha256").update(JSON.stringify(parts.sort())).digest("hex");
}
