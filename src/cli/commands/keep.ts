import type { Command } from "commander";
import { PYTHON_FLAG } from "../flags.ts";

export function addKeepCommand(program: Command): void {
  program
    .command("keep")
    .description("write the witnesses that earlier checks stored for a definition into the project's tests")
    .argument("<file[:name]>", "a Python file, and a function, class or Class.method in it")
    .option(...PYTHON_FLAG)
    .action(async (subject: string, flags: { python?: string }) => {
      const { runKeep } = await import("../run-keep.ts");
      process.exitCode = await runKeep(subject, flags.python);
    });
}
