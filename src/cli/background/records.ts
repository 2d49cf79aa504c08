/** Commits that went in before their check was whole, a file each in the cache. See docs/speed.md. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import type { LlmWishes } from "../../config/settings.ts";
import type { Report } from "../../finding/report.ts";
import { cacheFolder } from "../../support/locations.ts";

const FORMAT_VERSION = 1;
const KEPT_MILLISECONDS = 14 * 24 * 60 * 60 * 1000;

export const MILLISECONDS_FOR_A_COMMIT = 15 * 60 * 1000;

export type State = "waiting" | "running" | "finished";

export interface Unfinished {
  version: typeof FORMAT_VERSION;
  root: string;
  /** Git's ids of what was compared. The commit does not exist yet when the hook runs, but its tree does. */
  base: string;
  tree: string;
  python?: string;
  /** The hook's flags about a language model. */
  llm?: LlmWishes;
  /** How often its check was started, and the process that last did. */
  attempts?: number;
  pid?: number;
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
    const entries = readdirSync(folder()).flatMap((name) => read(name) ?? []);
    return entries.filter((entry) => entry.root === root && states.includes(entry.state));
  } catch {
    return [];
  }
}

/** Its process may have been killed, and after a restart another may have its number. */
function isUnderWay({ state, pid, age }: Entry): boolean {
  try {
    return (
      state === "running" && age < Math.min(MILLISECONDS_FOR_A_COMMIT, uptime() * 1000) && !!pid && process.kill(pid, 0)
    );
  } catch {
    return false;
  }
}

/** The checks that are still to be made, the oldest first; none while a process is at work, which will get to them. */
export function unattended(root: string): Entry[] {
  const entries = entriesOf(root, "waiting", "running");
  return entries.some(isUnderWay) ? [] : entries.sort((a, b) => b.age - a.age);
}

export function store(record: Omit<Unfinished, "version">, state: State): void {
  const { root, base, tree, python, llm, attempts, pid, report } = record;
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  const draft = join(folder(), `${tree}.${process.pid}`);
  try {
    writeFileSync(
      draft,
      JSON.stringify({ version: FORMAT_VERSION, root, base, tree, python, llm, attempts, pid, report }),
    );
    renameSync(draft, fileOf({ tree }, state));
  } finally {
    rmSync(draft, { force: true });
  }
}

export function move(entry: Entry, state: State): Entry {
  store(entry, state);
  if (entry.state !== state) drop(entry);
  return { ...entry, state };
}

export function drop(entry: Entry): void {
  rmSync(fileOf(entry, entry.state), { force: true });
}
