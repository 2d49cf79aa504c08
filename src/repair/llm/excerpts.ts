/** The diagnosed code: all that the language model sees of the repository, and all that it may edit. */

import type { Case, Problem } from "../../diagnose/problem.ts";
import { historyOf, placeOf, sizesAtOdds } from "../../diagnose/sizes.ts";
import type { Finding } from "../../finding/finding.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { nodesOnLine } from "../../python/statements.ts";
import { splitLines } from "../../source/hunks.ts";
import type { Site } from "../../trace/protocol.ts";
import { Draft } from "../draft.ts";

/** With the rest of the prompt, this fits the 4k tokens that local servers often default to. */
const MOST_CHARACTERS = 6000;
const LARGEST_CLASS = 3000;
const MOST_SITES = 40;
const NEIGHBOURS = 4;

/** Lines by number, in each file. */
export type Excerpts = Map<string, Map<number, string>>;

export const between = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);
const linesOf = ({ line, endLine }: PlainNode): number[] => between(line, endLine);

/** The places that the diagnosis points at, the most telling first. */
export function sitesOf(finding: Finding, { head, observation, comparison }: Problem): Site[] {
  const sites = [
    finding.cause,
    finding.symptom,
    head.failure?.step?.built,
    ...(observation?.sites ?? []),
    ...(head.failure?.frames.toReversed() ?? []),
    ...historyOf(sizesAtOdds(head)).map(placeOf),
  ].flatMap((site) => site ?? []);
  // A patch that edits the test proves nothing by passing it.
  const { kind, path: entry } = comparison.target;
  const isTest = (path: string): boolean =>
    kind === "test" && path === entry && path !== finding.cause.path && path !== head.model?.path;
  const distinct = new Map(sites.map(({ path, line }) => [`${path}:${line}`, { path, line }]));
  return [...distinct.values()].filter(({ path }) => !isTest(path)).slice(0, MOST_SITES);
}

/** What could be shown for a place, widest first. Of a configuration file, only the line itself. */
async function scopesAround(draft: Draft, site: Site): Promise<number[][]> {
  const module = await draft.module(site.path);
  if (!module) return [[site.line]];
  const [node] = nodesOnLine(module, site.line);
  const [owner, method] = [node?.above("class_definition"), node?.above("function_definition")];
  const definitions = [owner && owner.text.length <= LARGEST_CLASS ? owner : undefined, method];
  const near = between(site.line - NEIGHBOURS, site.line + NEIGHBOURS);
  return [...definitions.flatMap((each) => (each ? [linesOf(each)] : [])), near, [site.line]];
}

export async function excerptsOf({ change }: Case, sites: readonly Site[]): Promise<Excerpts> {
  const draft = new Draft(change.head);
  const excerpts: Excerpts = new Map();
  let room = MOST_CHARACTERS;

  async function addFirstThatFits(path: string, scopes: number[][]): Promise<void> {
    const lines = splitLines(await draft.text(path));
    const shown = excerpts.get(path) ?? new Map<number, string>();
    for (const scope of scopes) {
      const fresh = scope.filter((line) => line >= 1 && line <= lines.length && !shown.has(line));
      const size = fresh.reduce((sum, line) => sum + (lines[line - 1]?.length ?? 0) + 1, 0);
      if (size > room) continue;
      room -= size;
      for (const line of fresh) excerpts.set(path, shown.set(line, lines[line - 1] ?? ""));
      return;
    }
  }

  for (const site of sites.filter(({ path }) => change.head.has(path) && !change.head.borrowed?.has(path))) {
    await addFirstThatFits(site.path, await scopesAround(draft, site));
  }
  for (const path of excerpts.keys()) {
    const imports = (await draft.module(path))?.children.filter(({ type }) => type.startsWith("import_")) ?? [];
    await addFirstThatFits(path, [imports.flatMap(linesOf)]);
  }
  return excerpts;
}
