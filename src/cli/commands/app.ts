import type { Command } from "commander";
import { UserError } from "../../support/errors.ts";
import { interruptionSignal } from "../interruption.ts";

export function addAppCommand(program: Command): void {
  program
    .command("app")
    .description("serve the GitHub App, with the credentials in the environment or in dgr-hook.env")
    .option("--register <url>", "first make an App on GitHub that will be served at this public URL")
    .option("--org <name>", "the organisation that is to own it (default: your account)")
    .action(async (flags: { register?: string; org?: string }) => {
      if (flags.org && !flags.register) throw new UserError("--org goes with --register");
      await (await import("../service-libraries.ts")).provideServiceLibraries();
      if (flags.register) {
        const { register } = await import("../../app/register.ts");
        return register(flags.register, flags.org);
      }
      const { loadEnvironmentFile, readOptions } = await import("../../app/options.ts");
      loadEnvironmentFile();
      const options = readOptions(process.env);
      const { serve } = await import("../../app/server.ts");
      await serve(options, interruptionSignal());
    });
}
