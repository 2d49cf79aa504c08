/** Says of each model and function that ran on both sides whether it behaves as before. */
import { isDeepStrictEqual } from "node:util";
import { calledName } from "../../python/call-arguments.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { trains } from "../../select/roles.ts";
import { inTime } from "../../support/deadline.ts";
import { type Comparison, inBase, resizingIn, setsNewOption } from "../../trace/compare.ts";
import { isFurther, isGuessed, passed, type Run, type Site, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Behaviour } from "../../trace/schema/observations.ts";
import type { ChangedLines } from "../changed-lines.ts";
import { type Case, nameOf } from "../problem.ts";
import { type Difference, differenceBetween, unlikeConstants } from "./difference.ts";
import { firstLine } from "./first-line.ts";
import { gapBetween } from "./prints.ts";
import { editsIn } from "./sources.ts";
import { type Matching, matchWeights, otherStart } from "./weights.ts";

export type Outcome =
  { status: "same" | "not-compared"; summary: string } | { status: "differs"; summary: string; site?: Site };

export type Compared = Outcome & { name: string; path: string; comparison: Comparison; trace: Trace };

const PRECEDENCE = ["differs", "resized", "same", "not-compared"];
const GUESSED_LAYOUT = "its weights were split or fused, and the layout that we guessed gives other results";

const behaviourIn = (run: Run | undefined, { key }: Trace): Behaviour | undefined => {
  const found = traceOf(run, key)?.probed?.behaviour;
  return found?.passes.some(({ outputs }) => outputs.length > 0) ? found : undefined;
};
const unknown = (why: string): Outcome => ({ status: "not-compared", summary: `not compared with base: ${why}` });

function summaryOf({ kind, name, gap, head }: Difference, { callee }: Trace): string {
  const mode = callee ? "" : head.training ? " in training mode" : " in eval mode";
  const by = `by ${gap >= 0.01 ? Math.round(100 * gap) : Number((100 * gap).toPrecision(1))}%`;
  return {
    shapes: "its outputs differ from base's in number or shape",
    outputs: `with the same weights, outputs${mode} differ from base's ${by}`,
    gradients: `with the same weights, outputs are equal, and the gradient of \`${name}\` differs from base's ${by}`,
    buffers: `with the same weights, outputs are equal, and after a call${mode} \`${name}\` differs from base's ${by}`,
  }[kind];
}

async function outcomeOf(
  facts: Case,
  trace: Trace,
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
  const modes = after.passes.filter((pass) => before.passes.some(({ training }) => training === pass.training));
  if (modes.length === 0) return unknown("it runs in other modes");
  const sourceOf = (name: string): string | undefined => {
    const parts = matching.kind === "matched" ? matching.sources[name] : undefined;
    return parts ? (parts.length === 1 ? parts[0]?.name : undefined) : name;
  };
  const difference = differenceBetween(before, after, sourceOf);
  const start = !difference && !trace.callee && matching.kind === "by-name" && otherStart(before, after);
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
  return { status: "differs", summary: summaryOf(difference, trace), site };
}

function isCalledOtherwise(name: string | undefined, changes: ChangedLines): boolean {
  const isEdited = (call: PlainNode): boolean => calledName(call) === name && changes.rewrote(call.child("arguments"));
  return editsIn(changes).some(({ statement }) => statement?.find("call").some(isEdited));
}

async function comparedIn(facts: Case, comparison: Comparison): Promise<Compared[]> {
  const { target, base, head } = comparison;
  const named = (trace: Trace, outcome: Outcome): Compared => {
    const isEntry = target.kind === "script" || target.kind === "test";
    const path = isEntry ? (trace.model ?? target).path : target.path;
    return { ...outcome, name: nameOf(comparison, trace), path, comparison, trace };
  };
  const mains = head.traces.filter(
    (each) => each.key === each.subject && passed(each) && passed(traceOf(base, each.key)),
  );
  // What a part's method or a helper is given may have changed with it.
  const isInner = ({ callee }: Trace): boolean =>
    !!callee?.part || isCalledOtherwise(callee?.name.split(".").at(-1), facts.changes);
  const further = head.traces.filter((each) => isFurther(each) && behaviourIn(head, each) && !isInner(each));
  const calls = head.calls.filter(({ key }) => [...mains, ...further].some((each) => each.key === key));

  const matchings = new Map<string | undefined, Matching>();
  for (const trace of mains) {
    const [before, after] = [behaviourIn(base, trace), behaviourIn(head, trace)];
    if (before && after) matchings.set(trace.subject, matchWeights(before, after));
  }
  const sources = [...matchings.values()].flatMap((each) => (each.kind === "matched" ? [each.sources] : []));
  const build = { ...head.build, compared: Object.assign({}, ...sources) };
  const alike = sources.length > 0 ? await inTime(facts.tracer.run("head", { build, calls })) : head;
  const judged = async (trace: Trace, old: Run | undefined): Promise<Compared | undefined> => {
    const [before, after] = [behaviourIn(old, trace), behaviourIn(alike, trace)];
    const matching = matchings.get(trace.subject) ?? { kind: "by-name" };
    return before && after && named(trace, await outcomeOf(facts, trace, before, after, matching, head.reached));
  };

  const found: Compared[] = [];
  for (const trace of mains) {
    const isLarge = head.device === "meta" || base?.device === "meta";
    const otherwise = alike ? "its values could not be recorded" : "the time budget ran out";
    const why = isLarge ? "it is too large to run with real values here" : otherwise;
    found.push((await judged(trace, base)) ?? named(trace, unknown(why)));
  }
  const isPlain = target.kind === "functions" && !!target.basePath;
  const open = further.filter(
    ({ subject }) => isPlain || found.some(({ trace, status }) => trace.key === subject && status === "same"),
  );
  if (open.length === 0) return found;
  const old = await inTime(
    facts.tracer.run("base", { build: { ...inBase(target, base?.build ?? head.build), compared: {} }, calls }),
  );
  for (const trace of open) {
    const outcome = await judged(trace, old);
    if (outcome?.status === "differs")
      found.push({ ...outcome, summary: `in a call of ${trace.key}, ${outcome.summary}` });
    else if (outcome && isPlain) found.push(outcome);
    if (outcome?.status === "differs") break;
  }
  return found;
}

/** A part may well do otherwise with the same arguments, if the change gives it others. Its model is what counts. */
function isBuiltOtherwise({ comparison: { target, head }, status }: Compared, changes: ChangedLines): boolean {
  return (
    target.kind === "class" && isGuessed(head.build) && status !== "same" && isCalledOtherwise(target.name, changes)
  );
}

/** Weights that cannot be matched are still known to differ if there are more or fewer of them. */
export function resizing({ status, comparison, trace }: Compared): string | undefined {
  const sizes = status === "not-compared" ? resizingIn(comparison, trace) : undefined;
  return sizes && `it has ${sizes.now} parameters, and had ${sizes.old}`;
}

/** A test or a demonstration may show another size of a class that is as it was. A script that trains may not. */
async function isOtherSample(compared: Compared, all: readonly Compared[], { change }: Case): Promise<boolean> {
  if (!resizing(compared)) return false;
  const { kind, path } = compared.comparison.target;
  const isKept = all.some(
    ({ trace, status, comparison }) =>
      isDeepStrictEqual(trace.model, compared.trace.model) && status === "same" && !comparison.build.overrides,
  );
  if (!isKept) return false;
  const script = kind === "script" && (await parsePlain(path, (await change.head.text(path)) ?? ""));
  return script ? !trains(script) : kind === "test";
}

/** One entry for each model. A run of base is spent on the other methods of those that seem the same. */
export async function compareBehaviour(facts: Case, comparisons: readonly Comparison[]): Promise<Compared[]> {
  const fair = comparisons.filter((each) => !each.isUnprobed || each.target.kind === "functions");
  const alike = fair.filter((each) => !setsNewOption(each) && !each.build.options);
  const all = (await Promise.all(alike.map((each) => comparedIn(facts, each)))).flat();
  const isSample = await Promise.all(all.map((each) => isOtherSample(each, all, facts)));
  // A script builds the model at the size that the project trains.
  const rank = (each: Compared): number =>
    4 * PRECEDENCE.indexOf(resizing(each) ? "resized" : each.status) +
    2 * Number(!!each.comparison.build.overrides) +
    Number(each.comparison.target.kind !== "script");
  const ranked = all
    .filter((each, at) => !isSample[at] && !isBuiltOtherwise(each, facts.changes))
    .sort((a, b) => rank(a) - rank(b));
  return ranked.filter((each) => ranked.find(({ name, path }) => name === each.name && path === each.path) === each);
}
