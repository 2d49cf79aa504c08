import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../support/locations.ts";

const MOST_ENTRIES = 5000;

/** Where the runner keeps compiled modules; nothing if that cannot be written. A full folder is emptied. */
export function bytecodeFolder(): string | null {
  const folder = join(cacheFolder(), "bytecode");
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const entries = readdirSync(folder);
    for (const entry of entries.length > MOST_ENTRIES ? entries : []) rmSync(join(folder, entry), { force: true });
    return folder;
  } catch {
    return null;
  }
}
