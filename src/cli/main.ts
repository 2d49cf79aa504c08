import { Command, CommanderError } from "commander";
import { printable } from "../report/plain-text.ts";
import { UserError } from "../support/errors.ts";
import { packageVersion } from "../support/version.ts";
import { addCheckCommand } from "./commands/check.ts";
import { interruptionStatus } from "./interruption.ts";

/**
 * Each adds its command to the program. Its action imports what it needs with `await import`, so that no command
 * waits for another's libraries, sets `process.exitCode` if that is not 0, and throws `UserError` for exit 2.
 */
const COMMANDS: ((program: Command) => void)[] = [addCheckCommand];

function complain(message: string): void {
  process.stderr.write(`dgr-hook: ${printable(message.trim().replace(/\s*\n\s*/g, " "))}\n`);
}

export async function runCommandLine(args: string[]): Promise<number> {
  const program = new Command("dgr-hook")
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (message) => complain(message.replace(/^error: /, "")) });
  for (const addCommand of COMMANDS) addCommand(program);
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may leave early.
    if (error.code === "EPIPE") return;
    complain(`could not write the output: ${error.message}`);
    process.exit(2);
  });
  try {
    await program.parseAsync(args, { from: "user" });
    return interruptionStatus() ?? Number(process.exitCode ?? 0);
  } catch (error) {
    const interrupted = interruptionStatus();
    if (interrupted) return interrupted;
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const isExpected = error instanceof UserError || (error instanceof Error && "syscall" in error);
    if (isExpected) complain(error.message);
    else process.stderr.write(`dgr-hook: internal error: ${error instanceof Error ? error.stack : error}\n`);
    return 2;
  }
}
