/** Gives the last layer the width that the labels now have, where the change moved the labels and left the model. */
import { counterparts } from "../../../diagnose/evidence.ts";
import { ancestry } from "../../../diagnose/sizes.ts";
import { stepsOf } from "../../calls.ts";
import { candidatesFor } from "../../size-edits.ts";
import { waysToSet } from "../../size-slots.ts";
import { type Candidate, COST, type Strategy } from "../../strategy.ts";
import { countingEdits } from "./counts.ts";

export const followLabels: Strategy = async (situation) => {
  const { mismatch, trace, problem } = situation;
  const { step, phase } = trace.failure ?? {};
  if (!mismatch || mismatch.relation === "divides" || phase !== "caller" || !step || step.leaf) return [];
  const steps = stepsOf(situation);
  const old = counterparts(problem.base?.steps ?? [], steps)
    .at(-1)
    ?.inputs[0]?.at(-1);
  const made = steps.findLast(({ output, layer }) => output && layer !== undefined)?.output?.shape.at(-1);
  const sides = [mismatch.expected, mismatch.actual];
  const [width, labels] = [sides.find(({ value }) => value === old), sides.find(({ value }) => value !== old)];
  // One unit is a binary head, which needs more than a new width.
  if (!width || !labels || made !== old || old === 1 || labels.value === 1) return [];

  const candidates: Candidate[] = [];
  const ways = waysToSet(width, labels.value, labels, new Set(ancestry(labels))).filter(({ isFactor }) => !isFactor);
  for (const way of ways) {
    const span = way.slots[0]?.size.span;
    const node = span && (await situation.draft.nodeAt(span));
    const named = span && node?.type === "integer" ? await countingEdits(situation, span.path, node, labels.value) : [];
    candidates.push(...named.map((splices) => ({ splices, cost: COST.carries - 2 })));
    candidates.push(...(await candidatesFor(situation, way, labels, COST.carries - 2.1)));
  }
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, 3);
};
