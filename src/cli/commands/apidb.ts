import type { Command } from "commander";
import { UserError } from "../../support/errors.ts";

export function addApidbCommand(program: Command): void {
  program
    .command("apidb")
    .description("manage the API database")
    .command("sync")
    .description("add installed releases that the database lacks to the cache")
    .argument("[modules...]", "read these libraries, by the name under which they are imported")
    .option("--python <path>", "the interpreter that has them")
    .action(async (modules: string[], { python }: { python?: string }) => {
      const { findInterpreter } = await import("../../environment/find-interpreter.ts");
      const { syncLibrary, unsyncedLibraries } = await import("../../api/sync.ts");
      const interpreter = await findInterpreter({ python, root: process.cwd() });
      if (!interpreter) throw new UserError("no Python was found; name one with --python");
      const libraries = modules.length > 0 ? modules : unsyncedLibraries(interpreter);
      if (libraries.length === 0) process.stdout.write("The database already has every installed release.\n");
      for (const library of libraries)
        process.stdout.write(`Added ${library} ${await syncLibrary(interpreter, library)}\n`);
    });
}
