import type { Command } from "commander";
import { PYTHON_FLAG } from "../flags.ts";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("show the interpreter, frameworks, GPU and confinement that dgr-hook finds here")
    .option(...PYTHON_FLAG)
    .action(async ({ python }: { python?: string }) => {
      const { describeSetup } = await import("../describe-setup.ts");
      process.stdout.write(await describeSetup(python));
    });
}
