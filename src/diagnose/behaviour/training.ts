/** Compares a script's own first training steps: the loss, its gradients and the optimizer's updates. */
import { inTime } from "../../support/deadline.ts";
import type { Comparison } from "../../trace/compare.ts";
import type { Build, Run, Trace } from "../../trace/protocol.ts";
import type { Behaviour, Pass, Print } from "../../trace/schema/observations.ts";
import type { Case } from "../problem.ts";
import { type Difference, differenceBetween } from "./difference.ts";
import { firstLine } from "./first-line.ts";
import { type Compared, named, type Outcome, percentOf, shownBy } from "./outcome.ts";
import { distance, isWithin } from "./prints.ts";
import { matchWeights, sourceIn } from "./weights.ts";

/** A wider gap that the script's own noise explains could hide anything. */
const WIDEST_ROUNDING = 0.01;

/** Each of head's prints, with how far it moved in another run under nudged weights. */
function withRounding(head: Behaviour, nudged: Behaviour): Behaviour {
  const measured = (print: Print, twin?: Print): Print => ({ ...print, rounding: twin ? distance(print, twin) : 0 });
  const each = (prints: Record<string, Print> = {}, twins?: Record<string, Print>) =>
    Object.fromEntries(Object.entries(prints).map(([name, print]) => [name, measured(print, twins?.[name])]));
  const passes = head.passes.map((pass, at): Pass => {
    const twin = nudged.passes[at];
    return {
      ...pass,
      outputs: pass.outputs.map((output) => ({ ...output, print: measured(output.print, twin?.outputs[0]?.print) })),
      gradients: each(pass.gradients, twin?.gradients),
      updates: each(pass.updates, twin?.updates),
      buffers: each(pass.buffers, twin?.buffers),
    };
  });
  return { ...head, passes };
}

/** Two losses on other data may agree by chance. The largest gradients do not. */
function hasOtherData(head: Behaviour, nudged: Behaviour): boolean {
  const [own = {}, twins = {}] = [head.passes[0]?.gradients, nudged.passes[0]?.gradients];
  const [largest] = Object.entries(own).sort(([, a], [, b]) => b.norm - a.norm);
  const twin = largest && twins[largest[0]];
  return !!twin && !isWithin(largest[1], twin, WIDEST_ROUNDING);
}

function summaryOf({ kind, name, gap }: Difference, script: string): string {
  const what = {
    shapes: "the loss",
    outputs: "the loss",
    gradients: `the loss is equal, and the gradient of \`${name}\``,
    updates: `the gradients are equal, and the update of \`${name}\``,
    buffers: `the loss is equal, and afterwards \`${name}\``,
  }[kind];
  return `in a training step of ${script}, with the same weights, ${what} differs from base's by ${percentOf(gap)}`;
}

/** Nothing where the steps cannot be compared, which leaves their lines to other runs. */
export async function comparedTraining(facts: Case, comparison: Comparison): Promise<Compared[]> {
  const { target, base, head } = comparison;
  const [built] = head.traces as [Trace];
  if (target.kind !== "script" || !base?.traces[0]?.trains || !built.trains) return [];
  // Batches that must be made up are solved from these.
  const calls = head.calls.filter((call) => call.key === call.subject && call.inputs);
  const record = async (side: "base" | "head", { build }: Run, how: Partial<Build> = {}) => {
    const request = { build: { ...build, compared: {}, training: "plain" as const, ...how }, calls };
    return (await inTime(facts.tracer.run(side, request)))?.traces[0]?.training;
  };
  const [before, byName] = await Promise.all([record("base", base), record("head", head)]);
  if (!before || !byName) return [];
  const matching = matchWeights(before, byName);
  if (matching.kind === "unmatched") return [];
  const compared = matching.kind === "matched" ? matching.sources : {};
  const after = matching.kind === "matched" ? await record("head", head, { compared }) : byName;
  if (!after) return [];

  const steps = shownBy(`the first training steps of ${target.path}`, before, after);
  // Placeholders pass through data code untouched, so only a line that made an operation was seen at work.
  const shown = after.isMadeUp ? { ...steps, head: [], base: [] } : { ...steps, script: target.path };
  // A trainer may call only the parts of its model, which then has no trace of its own.
  const trace = head.traces.find(({ key, subject }) => key === subject) ?? built;
  const entry = (outcome: Outcome): Compared[] => [
    { ...named(comparison, trace, outcome, shown), ...(trace === built && after.model) },
  ];
  const same = entry({
    status: "same",
    summary: `same as before: with the same weights, the loss, gradients and updates in ${target.path} are equal to base's`,
  });
  const first = differenceBetween(before, after, sourceIn(matching));
  if (!first) return same;
  if (before.draws !== after.draws || (matching.kind === "matched" && matching.isGuess)) return [];

  // Rounding, or data that is drawn without a seed, also moves a second run of head.
  const nudged = await record("head", head, { compared, training: "nudged" });
  if (!nudged) return [];
  const difference = differenceBetween(before, withRounding(after, nudged), sourceIn(matching));
  const isSteady = (differenceBetween(after, nudged, (name) => name)?.gap ?? 0) < WIDEST_ROUNDING;
  if (!isSteady || hasOtherData(after, nudged)) return [];
  if (!difference) return first.gap < WIDEST_ROUNDING ? same : [];
  const site = await firstLine(difference, facts.change, facts.changes, difference.head.lines);
  return entry({ status: "differs", summary: summaryOf(difference, target.path), site });
}
