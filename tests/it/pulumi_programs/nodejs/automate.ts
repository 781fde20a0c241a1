// Runs a program through the Automation API, which needs no language host.
// Usage: automate up|preview PROGRAM CONFIG_JSON. It prints the outputs, or the planned steps.
import { LocalWorkspace, type Stack } from "@pulumi/pulumi/automation";

async function main([command, program, config]: string[]): Promise<unknown> {
  const stack = await LocalWorkspace.createOrSelectStack(
    { projectName: "stack", stackName: "test", program: async () => require(program) },
    { workDir: process.cwd() },
  );
  const settings = Object.entries<string>(JSON.parse(config));
  await stack.setAllConfig(Object.fromEntries(settings.map(([key, value]) => [key, { value }])));
  if (command === "preview") {
    return preview(stack);
  }
  const { outputs } = await stack.up({ onOutput: (text) => process.stderr.write(text) });
  return Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value]));
}

/** Each step that changes something, as `operation type::name`, in order of that text. */
async function preview(stack: Stack): Promise<string[]> {
  const steps: string[] = [];
  await stack.preview({
    onEvent: ({ resourcePreEvent }) => {
      const step = resourcePreEvent?.metadata;
      if (step && step.op !== "same" && !step.type.startsWith("pulumi:")) {
        steps.push(`${step.op} ${step.urn.split(":").slice(-3).join(":")}`);
      }
    },
  });
  return steps.sort();
}

main(process.argv.slice(2)).then(
  (result) => console.log(JSON.stringify(result)),
  (error: unknown) => {
    console.error(String(error));
    process.exit(1);
  },
);
