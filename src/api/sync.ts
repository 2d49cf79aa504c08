import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Interpreter } from "../environment/interpreter.ts";
import { UserError } from "../support/errors.ts";
import { cacheFolder, packageRoot } from "../support/locations.ts";
import { Database, syncedFolder } from "../values/database/library.ts";
import { lookUp, withoutLocalPart } from "./targets.ts";

const LONGEST_MILLISECONDS = 15 * 60 * 1000;

/** The database's libraries that are installed in a release that it lacks. */
export function unsyncedLibraries({ packages }: Interpreter): string[] {
  const database = new Database();
  return database.names.filter((name) => {
    const version = lookUp(packages, name);
    return version !== undefined && !database.library(name)?.releases.includes(withoutLocalPart(version));
  });
}

/** Imports an installed library, reads its API into the cache, and gives its release. */
export async function syncLibrary(interpreter: Interpreter, library: string): Promise<string> {
  if (!/^[A-Za-z]\w*$/.test(library)) throw new UserError(`\`${library}\` is not the name of a top-level module`);
  await mkdir(cacheFolder(), { recursive: true });
  const scratch = await mkdtemp(join(cacheFolder(), "apidb-sync-"));
  const run = async (script: string, ...args: string[]): Promise<void> => {
    const command = [join(packageRoot, "apidb", "build", script), ...args];
    const result = await execa(interpreter.path, command, {
      cwd: scratch,
      stdin: "ignore",
      reject: false,
      timeout: LONGEST_MILLISECONDS,
    });
    const reason = result.timedOut
      ? "it took too long"
      : result.stderr.trim().split("\n").at(-1) || "Python ended early";
    if (result.failed) throw new UserError(`could not read ${library}: ${reason}`);
  };
  try {
    await run("extract.py", scratch, library, ...[lookUp(interpreter.packages, library) ?? []].flat());
    const [snapshot = ""] = (await readdir(scratch)).filter((name) => name.startsWith(`${library}-`));
    const release = snapshot.slice(library.length + 1, -".json".length);
    await run("shards.py", scratch, scratch);
    const folder = join(syncedFolder(), library);
    await mkdir(folder, { recursive: true });
    await rm(join(folder, release), { recursive: true, force: true });
    await rename(join(scratch, library), join(folder, release));
    return release;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
