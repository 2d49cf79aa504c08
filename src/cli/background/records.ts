/** Commits that went in before their check was whole, a file each in the cache. See docs/speed.md. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../../finding/report.ts";
import { cacheFolder } from "../../support/locations.ts";

const FORMAT_VERSION = 1;
const KEPT_MILLISECONDS = 14 * 24 * 60 * 60 * 1000;

/** A `shown` one has errors, and stays for the push. */
export type State = "waiting" | "running" | "finished" | "shown";

export interface Unfinished {
  version: typeof FORMAT_VERSION;
  root: string;
  /** Git's ids of what was compared. The commit does not exist yet when the hook runs, but its tree does. */
  base: string;
  tree: string;
  python?: string;
  report?: Report;
}

export interface Entry extends Unfinished {
  state: State;
  age: number;
}

const folder = (): string => join(cacheFolder(), "unfinished");
const fileOf = ({ tree }: Pick<Unfinished, "tree">, state: State): string => join(folder(), `${tree}.${state}`);

/** Nothing for one that is damaged, too old, or was just moved by another process. */
function read(name: string): Entry | undefined {
  const file = join(folder(), name);
  try {
    const age = Date.now() - statSync(file).mtimeMs;
    if (age > KEPT_MILLISECONDS) rmSync(file);
    const record: Unfinished = JSON.parse(readFileSync(file, "utf8"));
    return record.version === FORMAT_VERSION ? { ...record, state: name.split(".")[1] as State, age } : undefined;
  } catch {
    return undefined;
  }
}

export function entriesOf(root: string, ...states: State[]): Entry[] {
  try {
    const names = readdirSync(folder()).filter((name) => states.some((state) => name.endsWith(`.${state}`)));
    return names.flatMap((name) => read(name) ?? []).filter((entry) => entry.root === root);
  } catch {
    return [];
  }
}

export function store({ root, base, tree, python, report }: Omit<Unfinished, "version">, state: State): void {
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  const draft = join(folder(), `${tree}.${process.pid}`);
  writeFileSync(draft, JSON.stringify({ version: FORMAT_VERSION, root, base, tree, python, report }));
  renameSync(draft, fileOf({ tree }, state));
}

export function move(entry: Entry, state: State): Entry {
  store(entry, state);
  drop(entry);
  return { ...entry, state };
}

export function drop(entry: Entry): void {
  rmSync(fileOf(entry, entry.state), { force: true });
}
