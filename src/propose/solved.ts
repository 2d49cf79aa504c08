/** The witnesses that the runner's search writes. */
import { linesOf } from "../select/affected.ts";
import { reversed } from "../source/hunks.ts";
import { groupBy } from "../support/collections.ts";
import { debug } from "../support/debug.ts";
import type { Proposal, Site, Solved } from "../trace/protocol.ts";
import type { Bench } from "../witness/bench.ts";
import { type Suspicion, WITNESS_PATH } from "../witness/suspicion.ts";
import { asksForOtherValues } from "./ground.ts";

const MOST_FILES = 12;
const MOST_FAILURES = 8;
/** Of `limits.seconds`. */
const SHARE_FOR_THE_SEARCH = 1 / 15;

export function suspicionOf({ changes }: Bench, { name, text, test, stuck, callees = [] }: Proposal): Suspicion {
  const isOffered = stuck?.kind === "offered-choice";
  return {
    name: `a use of ${name}`,
    witness: { path: WITNESS_PATH, text, test },
    origin: "search",
    // With an offered choice, head itself takes the same values without it.
    ground: isOffered || !asksForOtherValues(changes, callees) ? "offered" : undefined,
    noValueHelps: isOffered && stuck.at.some((site) => changes.at(site)),
  };
}

export async function solveFor({ executor }: Bench, wanted: readonly Site[]): Promise<Solved> {
  const files = [...groupBy(wanted, ({ path }) => path)].slice(0, MOST_FILES);
  if (files.length === 0) return { proposals: [], unsolved: [] };
  const lines = Object.fromEntries(files.map(([path, own]) => [path, own.map(({ line }) => line)]));
  const solved = await executor.solve("head", { lines, seconds: executor.seconds * SHARE_FOR_THE_SEARCH });
  for (const { name, text, stuck } of solved.proposals) debug(`${name}, stuck: ${JSON.stringify(stuck)}\n${text}`);
  for (const { name, reason } of solved.unsolved) debug(`no use of ${name}: ${reason}`);
  return solved;
}

/**
 * The failures worth a trial. Where no use at all passes on head, one is looked for on base: head's own search could
 * not see what lies past the failing line.
 */
export async function failuresAmong(bench: Bench, proposals: readonly Proposal[]): Promise<Proposal[]> {
  const isNew = (path: string): boolean => !bench.change.base.has(path);
  const failures = proposals
    .filter(({ stuck, path }) => stuck && (stuck.kind === "offered-choice" || !isNew(path)))
    .slice(0, MOST_FAILURES);
  const unsolved = failures.filter(({ stuck }) => stuck?.kind === "every-use");
  const files = bench.change.files.filter(({ path, basePath }) => basePath === path);
  const edited = files.filter(({ path }) => unsolved.some((each) => each.path === path));
  const lines = Object.fromEntries(edited.map(({ path, hunks }) => [path, linesOf(reversed(hunks))]));
  const { executor } = bench;
  const only = unsolved.map(({ name }) => name);
  const seconds = executor.seconds * SHARE_FOR_THE_SEARCH;
  const before = edited.length > 0 ? (await executor.solve("base", { lines, seconds, only })).proposals : [];
  return failures.flatMap((failure) => {
    if (failure.stuck?.kind !== "every-use") return [failure];
    const use = before.find(({ path, name, stuck }) => path === failure.path && name === failure.name && !stuck);
    return use ? [{ ...use, stuck: failure.stuck }] : [];
  });
}
