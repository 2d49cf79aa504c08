/** The diagnosed code: all that the language model sees of the repository, and all that it may edit. */

import type { Case, Problem } from "../../diagnose/problem.ts";
import { historyOf, placeOf, sizesAtOdds } from "../../diagnose/sizes.ts";
import type { Finding } from "../../finding/finding.ts";
import { between, Excerpts, linesIn } from "../../llm/excerpts.ts";
import { isPythonPath } from "../../source/file-kinds.ts";
import type { Site } from "../../trace/protocol.ts";

/** With the rest of the prompt, this fits the 4k tokens that local servers often default to. */
const MOST_CHARACTERS = 6000;
const LARGEST_CLASS = 3000;
const MOST_SITES = 40;
const NEIGHBOURS = 4;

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
async function scopesAround(excerpts: Excerpts, { path, line }: Site): Promise<number[][]> {
  if (!isPythonPath(path)) return [[line]];
  const { owner, method } = await excerpts.definitionsAround(path, line);
  const definitions = [owner && owner.text.length <= LARGEST_CLASS ? owner : undefined, method];
  const near = between(line - NEIGHBOURS, line + NEIGHBOURS);
  return [...definitions.flatMap((each) => (each ? [linesIn(each)] : [])), near, [line]];
}

export async function excerptsOf({ change }: Case, sites: readonly Site[]): Promise<Excerpts> {
  const excerpts = new Excerpts(change, MOST_CHARACTERS);
  for (const site of sites) await excerpts.add(site.path, await scopesAround(excerpts, site));
  for (const path of excerpts.paths) await excerpts.addImports(path);
  return excerpts;
}
