import type { Command } from "commander";
import type { DoctorFlags } from "../describe-setup.ts";
import { deviceOption, PYTHON_FLAG } from "../flags.ts";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("show what dgr-hook finds here, and try a small model as a review would")
    .option(...PYTHON_FLAG)
    .addOption(deviceOption())
    .action(async (flags: DoctorFlags) => {
      const { describeSetup } = await import("../describe-setup.ts");
      const { text, works } = await describeSetup(flags);
      process.stdout.write(text);
      if (!works) process.exitCode = 1;
    });
}
