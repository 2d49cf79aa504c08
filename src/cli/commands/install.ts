import type { Command } from "commander";
import { say } from "../terminal.ts";

export function addInstallCommands(program: Command): void {
  program
    .command("install")
    .description("check every commit, through git's pre-commit hook")
    .option("--python <path>", "the interpreter for the hook to use (default: found at each commit)")
    .action(async ({ python }: { python?: string }) => {
      const { openRepository } = await import("../../change/repository.ts");
      const { findInterpreter } = await import("../../environment/find-interpreter.ts");
      const { installHook } = await import("../hook/installation.ts");
      const interpreter = python === undefined ? undefined : await findInterpreter({ python });
      say(await installHook(await openRepository(process.cwd()), interpreter?.path));
    });
  program
    .command("uninstall")
    .description("take dgr-hook out of the pre-commit hook")
    .action(async () => {
      const { openRepository } = await import("../../change/repository.ts");
      const { uninstallHook } = await import("../hook/installation.ts");
      say(await uninstallHook(await openRepository(process.cwd())));
    });
}
