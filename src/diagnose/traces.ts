/** Questions about a trace, or a pair of them. */
import { type Failure, isOneSample, passed, type Site, type Step, type Trace } from "../trace/protocol.ts";
import type { Fact } from "../trace/schema/facts.ts";
import type { Observation } from "../trace/schema/observations.ts";

export const shapeText = (shape: readonly number[]): string => `[${shape.join(", ")}]`;
export const outputsText = ({ outputs }: Trace): string => outputs.map(({ shape }) => shapeText(shape)).join(", ");
export const inputsText = ({ inputs }: Trace): string => inputs.map(({ shape }) => shapeText(shape)).join(", ");

export function failsTheSameWay(a: Failure | undefined, b: Failure | undefined): boolean {
  return !!a && !!b && a.type === b.type && a.step?.layer === b.step?.layer && a.signature === b.signature;
}

/** The error that ended a run, or a step on made-up batches. Its sites come innermost first. */
export function errorIn({ failure }: Trace, observation?: Observation): { facts: Fact[]; sites: Site[] } | undefined {
  if (failure) return { facts: failure.facts, sites: failure.frames.toReversed() };
  return observation?.hint.kind === "failure" ? { facts: observation.hint.facts, sites: observation.sites } : undefined;
}

/** The steps taken, the failing one last. */
export const stepsOf = ({ steps, failure }: Trace): Step[] => (failure?.step ? [...steps, failure.step] : steps);

/** Where the inputs of the last call stand among the steps. */
export function lastCallStart(steps: readonly Step[]): number {
  return Math.max(
    0,
    steps.findLastIndex(({ op }, index) => op === "input" && steps[index - 1]?.op !== "input"),
  );
}

function keepsBatch(trace: Trace | undefined): boolean {
  const batch = trace?.inputs[0]?.shape[0];
  return passed(trace) && batch !== undefined && trace?.outputs[0]?.shape[0] === batch;
}

/** An output of another rank, or with the batch on another axis, was reshaped on purpose. */
export function losesBatch(base: Trace | undefined, head: Trace): boolean {
  const [before = [], after = []] = [base?.outputs[0]?.shape, head.outputs[0]?.shape];
  const isMoved = after.toSorted().join() === before.toSorted().join();
  const isAlike = isOneSample(head) || (after.length === before.length && !isMoved);
  return keepsBatch(base) && passed(head) && !keepsBatch(head) && isAlike;
}

export function stepName({ op, layer, leaf }: Step): string {
  if (op === "input") return layer && !/^input\d/.test(layer) ? layer : "input";
  return leaf && layer ? layer : layer ? `${layer}: ${op}` : op;
}

/** For each step of head, the step of base in the same place. */
export function counterparts(base: readonly Step[], head: readonly Step[]): (Step | undefined)[] {
  const waiting = new Map<string, Step[]>();
  for (const step of base) waiting.set(stepName(step), [...(waiting.get(stepName(step)) ?? []), step]);
  return head.map((step) => waiting.get(stepName(step))?.shift());
}

/** The first step of the run that leads up to the end with a shape other than base's. */
export function firstDifference(
  base: Trace | undefined,
  head: Trace,
  before = counterparts(base?.steps ?? [], head.steps),
): Step | undefined {
  const differs = (step: Step, index: number): boolean => {
    const other = before[index] ?? before[index - 1];
    return step.output?.shape.join() !== other?.output?.shape.join() && (!!before[index] || !before[index + 1]);
  };
  // A difference that later steps absorbed is a deliberate one that was carried through.
  const lastAgreement = head.steps.findLastIndex((step, index) => before[index] && !differs(step, index));
  const afterIt = head.steps[lastAgreement + 1];
  return base && (afterIt ?? head.steps.find((step, index) => before[index] && differs(step, index)));
}

/** The step that made an operand of the failing one, in a shape that base never had. */
export function strangeOperand(base: Trace | undefined, { steps, failure }: Trace): Step | undefined {
  const known = new Set(base?.steps.map(({ output }) => output?.shape.join()));
  // A layer that checks its input in Python fails before any operation has shown it.
  const operands = failure?.step?.inputs.length === 0 ? [steps.at(-1)?.output?.shape ?? []] : failure?.step?.inputs;
  const strange = operands?.map((shape) => shape.join()).filter((shape) => !known.has(shape)) ?? [];
  const makes = ({ output, inputs }: Step): boolean =>
    strange.includes(output?.shape.join() ?? "") && inputs[0]?.join() !== output?.shape.join();
  return known.size > 0 ? steps.findLast(makes) : undefined;
}
