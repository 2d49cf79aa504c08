/** Compares the calls of one comparison: each model's main one, and then the further ones. */
import { calledName } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { inTime } from "../../support/deadline.ts";
import { type Comparison, inBase } from "../../trace/compare.ts";
import { isFurther, passed, type Run, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Behaviour } from "../../trace/schema/observations.ts";
import type { ChangedLines } from "../changed-lines.ts";
import type { Case } from "../problem.ts";
import { type Compared, named, outcomeOf, shownBy, TOO_LARGE, unknown } from "./outcome.ts";
import { editsIn } from "./sources.ts";
import { type Matching, matchWeights } from "./weights.ts";

const behaviourIn = (run: Run | undefined, { key }: Trace): Behaviour | undefined => {
  const found = traceOf(run, key)?.probed?.behaviour;
  return found?.passes.some(({ outputs }) => outputs.length > 0) ? found : undefined;
};

export function isCalledOtherwise(name: string | undefined, changes: ChangedLines): boolean {
  const isEdited = (call: PlainNode): boolean => calledName(call) === name && changes.rewrote(call.child("arguments"));
  return editsIn(changes).some(({ statement }) => statement?.find("call").some(isEdited));
}

export async function comparedIn(facts: Case, comparison: Comparison): Promise<Compared[]> {
  const { target, base, head } = comparison;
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
    if (!before || !after) return undefined;
    const outcome = await outcomeOf(facts, trace, before, after, matching, head.reached);
    const shown = shownBy(trace.callee ? `\`${trace.callee.name}\`` : "its own call", before, after);
    return named(comparison, trace, outcome, shown);
  };

  const found: Compared[] = [];
  for (const trace of mains) {
    const isLarge = head.device === "meta" || base?.device === "meta";
    const otherwise = alike ? "its values could not be recorded" : "the time budget ran out";
    const why = isLarge ? TOO_LARGE : otherwise;
    found.push((await judged(trace, base)) ?? named(comparison, trace, unknown(why)));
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
    else if (outcome && (isPlain || outcome.status === "same")) found.push(outcome);
    if (outcome?.status === "differs") break;
  }
  return found;
}

/** A call with an optional input is recorded only where it stands in for the model's main call. */
export async function withOptionalInputs(facts: Case, comparison: Comparison): Promise<Comparison[]> {
  const { base, head } = comparison;
  const optional = head.calls.filter(
    (call) => !isFurther(call) && call.variation === "optional-input" && passed(traceOf(head, call.key)),
  );
  const found = optional.map(async ({ variation, ...call }) => {
    const calls = [{ ...call, key: call.subject ?? call.key }];
    const recorded = (side: "base" | "head", { build }: Run) =>
      facts.tracer.run(side, { build: { ...build, compared: {} }, calls });
    const runs = base && (await inTime(Promise.all([recorded("base", base), recorded("head", head)])));
    return runs ? [{ ...comparison, base: runs[0], head: runs[1], isOnlyProbed: true }] : [];
  });
  return (await Promise.all(found)).flat();
}
