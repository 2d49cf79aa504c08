import type { Command } from "commander";
import { PYTHON_FLAG } from "../flags.ts";

/** The hooks start these; users do not. */
export function addBackgroundCommands(program: Command): void {
  program.command("finish", { hidden: true }).action(async () => {
    const { finishWaiting } = await import("../background/finish.ts");
    await finishWaiting();
  });
  program
    .command("pre-push", { hidden: true })
    .option(...PYTHON_FLAG)
    .action(async ({ python }: { python?: string }) => {
      const { checkBeforePush } = await import("../background/pre-push.ts");
      process.exitCode = await checkBeforePush(python);
    });
}
