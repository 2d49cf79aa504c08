/** Compares the main call of each model in one comparison. */
import { calledName } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { inTime } from "../../support/deadline.ts";
import { type Comparison, hasOtherInputs } from "../../trace/compare.ts";
import { passed, type Run, type Trace, traceOf } from "../../trace/protocol.ts";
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
  const { base, head } = comparison;
  const mains = head.traces.filter(
    (each) => each.key === each.subject && passed(each) && passed(traceOf(base, each.key)),
  );
  const calls = head.calls.filter(({ key }) => mains.some((each) => each.key === key));

  const matchings = new Map<string | undefined, Matching>();
  for (const trace of mains) {
    const [before, after] = [behaviourIn(base, trace), behaviourIn(head, trace)];
    if (before && after) matchings.set(trace.subject, matchWeights(before, after));
  }
  const sources = [...matchings.values()].flatMap((each) => (each.kind === "matched" ? [each.sources] : []));
  const build = { ...head.build, compared: Object.assign({}, ...sources) };
  const alike = sources.length > 0 ? await inTime(facts.tracer.run("head", { build, calls })) : head;
  const judged = async (trace: Trace): Promise<Compared | undefined> => {
    const [before, after] = [behaviourIn(base, trace), behaviourIn(alike, trace)];
    const matching = matchings.get(trace.subject) ?? { kind: "by-name" };
    if (!before || !after) return undefined;
    if (hasOtherInputs(comparison, trace)) return named(comparison, trace, unknown("it gets other inputs"));
    const outcome = await outcomeOf(facts, before, after, matching, head.reached);
    const shown = shownBy("its own call", before, after);
    return named(comparison, trace, outcome, shown);
  };

  const found: Compared[] = [];
  for (const trace of mains) {
    const isLarge = head.device === "meta" || base?.device === "meta";
    const otherwise = alike ? "its values could not be recorded" : "the time budget ran out";
    const why = isLarge ? TOO_LARGE : otherwise;
    found.push((await judged(trace)) ?? named(comparison, trace, unknown(why)));
  }
  return found;
}
