import type { Command } from "commander";
import { interruptionSignal } from "../interruption.ts";

/** For action.yml alone, whose inputs are the interface. */
export function addActionCommand(program: Command): void {
  program.command("action", { hidden: true }).action(async () => {
    await (await import("../service-libraries.ts")).provideServiceLibraries();
    const { runAction } = await import("../../action/main.ts");
    process.exitCode = await runAction(interruptionSignal());
  });
}
