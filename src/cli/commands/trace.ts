import type { Command } from "commander";
import { choice, PYTHON_FLAG } from "../flags.ts";
import type { TraceFlags } from "../run-trace.ts";

export function addTraceCommand(program: Command): void {
  program
    .command("trace")
    .description("print a model's layers with their shapes, parameter counts and source lines")
    .argument("<file[:model]>", "a Python file or notebook, and a class or factory in it")
    .option(...PYTHON_FLAG)
    .addOption(choice("--device <device>", "where models run", ["auto", "cpu", "cuda"]))
    .addOption(choice("--format <format>", "the output's format", ["text", "json"]))
    .action(async (subject: string, flags: TraceFlags) => {
      const { runTrace } = await import("../run-trace.ts");
      process.exitCode = await runTrace(subject, flags);
    });
}
