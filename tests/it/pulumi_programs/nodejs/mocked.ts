// A unit test's mocks, with no engine. It prints the types that were mocked, and the gate's ARN.
import * as iamready from "@pulumi/iamready";
import * as pulumi from "@pulumi/pulumi";

const mocked: string[] = [];

async function main(): Promise<void> {
  await pulumi.runtime.setMocks({
    newResource: ({ type, name, inputs }) => {
      mocked.push(type);
      const isGate = type === "iamready:index:ReadyRole";
      const state = isGate ? { roleArn: "arn:aws:iam::111122223333:role/from-the-gate" } : inputs;
      return { id: name, state };
    },
    call: ({ inputs }) => inputs,
  });
  const ready = new iamready.ReadyRole("ready", { role: { arn: "anything" } });
  ready.roleArn.apply((roleArn) => console.log(JSON.stringify({ mocked, roleArn })));
}

void main();
