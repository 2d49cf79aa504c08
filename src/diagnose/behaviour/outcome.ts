/** What two recordings of one call say. */
import type { Comparison } from "../../trace/compare.ts";
import type { Site, Trace, Witness } from "../../trace/protocol.ts";
import type { Behaviour, Pass } from "../../trace/schema/observations.ts";
import { type Case, nameOf } from "../problem.ts";
import { type Difference, differenceBetween, pairedPasses, unlikeConstants } from "./difference.ts";
import { firstLine } from "./first-line.ts";
import { gapBetween } from "./prints.ts";
import { editsIn } from "./sources.ts";
import { type Matching, otherStart, sourceIn } from "./weights.ts";

/** `partly` is the same as far as it was compared, which leaves out some of its changed lines. */
export type Outcome =
  { status: "same" | "partly" | "not-compared"; summary: string } | { status: "differs"; summary: string; site?: Site };

/** What went into the runs that were compared. */
export interface Shown {
  /** Such as "its own call". */
  what: string;
  /** The changed statements that ran, on each side. */
  head: Site[];
  base: Site[];
  /** Where head's operations were made, changed or not. */
  sites: Site[];
  /** Of a use: a line in each function that it ran. */
  calls?: Site[];
  /** The script whose own training steps these were. */
  script?: string;
}

export type Compared = Outcome & {
  name: string;
  path: string;
  comparison: Comparison;
  trace: Trace;
  shown?: Shown;
  /** It differs only in a use of one of its methods. */
  isByUse?: boolean;
};

/** A function or a method, by its qualified name. */
export type ComparedUse = Outcome & { name: string; path: string; witness: Witness; shown?: Shown };

export const TOO_LARGE = "it is too large to run with real values here";
const GUESSED_LAYOUT = "its weights were split or fused, and the layout that we guessed gives other results";

export const unknown = (why: string): Outcome => ({
  status: "not-compared",
  summary: `not compared with base: ${why}`,
});

export const percentOf = (gap: number): string =>
  `${gap >= 0.01 ? Math.round(100 * gap) : Number((100 * gap).toPrecision(1))}%`;

export function named(comparison: Comparison, trace: Trace, outcome: Outcome, shown?: Shown): Compared {
  const { target } = comparison;
  const isEntry = target.kind === "script" || target.kind === "test";
  const path = isEntry ? (trace.model ?? target).path : target.path;
  const evidence = outcome.status === "not-compared" ? undefined : shown;
  return { ...outcome, name: nameOf(comparison, trace), path, comparison, trace, shown: evidence };
}

export function shownBy(what: string, before: Behaviour, after: Behaviour): Shown {
  // The same choice can come from other scores, so it vouches for no line.
  const pairs = pairedPasses(before, after).filter(({ head }) => !head.isCoarse);
  const sitesOf = ({ places }: Pass): Site[] => places.flatMap(({ stack }) => stack);
  return {
    what,
    head: pairs.flatMap(({ head }) => head.lines),
    base: pairs.flatMap(({ base }) => base.lines),
    sites: pairs.flatMap(({ head }) => sitesOf(head)),
  };
}

function summaryOf({ kind, name, gap, head }: Difference): string {
  const mode = head.training ? " in training mode" : " in eval mode";
  const by = `by ${percentOf(gap)}`;
  return {
    shapes: "its outputs differ from base's in number or shape",
    outputs: `with the same weights, outputs${mode} differ from base's ${by}`,
    gradients: `with the same weights, outputs are equal, and the gradient of \`${name}\` differs from base's ${by}`,
    updates: `with the same weights and gradients, the update of \`${name}\` differs from base's ${by}`,
    buffers: `with the same weights, outputs are equal, and after a call${mode} \`${name}\` differs from base's ${by}`,
  }[kind];
}

export async function outcomeOf(
  facts: Case,
  before: Behaviour,
  after: Behaviour,
  matching: Matching,
  reached: readonly Site[],
): Promise<Outcome> {
  if (matching.kind === "unmatched") return unknown(matching.why);
  const isFedAlike =
    before.inputs.length === after.inputs.length &&
    after.inputs.every((print, at) => !gapBetween(before.inputs[at] ?? print, print));
  if (!isFedAlike) return unknown("it gets other inputs");
  const modes = pairedPasses(before, after).map(({ head }) => head);
  if (modes.length === 0) return unknown("it runs in other modes");
  const difference = differenceBetween(before, after, sourceIn(matching));
  const start = !difference && matching.kind === "by-name" && otherStart(before, after);
  if (start) {
    const [from, to] = [start.from, start.to].map((value) => Number(value.toPrecision(4)));
    const mention = new RegExp(`\\b${start.name.split(".").at(-1)?.replace(/\W/g, "")}\\b`);
    const edits = editsIn(facts.changes).filter(({ path, row }) =>
      reached.some((site) => site.path === path && site.line === row.line),
    );
    const line = edits.findLast(({ text }) => mention.test(text)) ?? edits[0];
    const site = line && { path: line.path, line: line.line };
    return { status: "differs", summary: `\`${start.name}\` starts at ${to}, and started at ${from}`, site };
  }
  const idle = unlikeConstants(before, after).find((name) => after.unread?.includes(name));
  if (!difference && idle && before.draws === after.draws)
    return unknown(`it holds another \`${idle}\`, which this call does not read`);
  if (!difference) {
    const what = modes.some(({ training }) => training) ? "outputs, gradients and buffers" : "outputs";
    return { status: "same", summary: `same as before: with the same weights, ${what} are equal to base's` };
  }
  if (matching.kind === "matched" && matching.isGuess) return unknown(GUESSED_LAYOUT);
  const isRenamed = Object.keys(after.constants).some((name) => !Object.hasOwn(before.constants, name));
  const hadOthers = Object.keys(before.constants).some((name) => !Object.hasOwn(after.constants, name));
  if (before.draws !== after.draws && (unlikeConstants(before, after).length > 0 || (isRenamed && hadOthers)))
    return unknown("it holds constants that may have been drawn at random, in another order");
  const site = await firstLine(difference, facts.change, facts.changes, reached);
  return { status: "differs", summary: summaryOf(difference), site };
}
