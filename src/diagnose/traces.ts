/** Questions about a pair of traces, from which the verdicts follow. */
import { type Build, type Failure, isOneSample, passed, type Step, type Trace } from "../trace/protocol.ts";
import type { ChangedLines } from "./changed-lines.ts";
import { ancestry, dependsOn, type Mismatch, type Size } from "./sizes.ts";

export const shapeText = (shape: readonly number[]): string => `[${shape.join(", ")}]`;
export const outputsText = ({ outputs }: Trace): string => outputs.map(({ shape }) => shapeText(shape)).join(", ");
export const inputsText = ({ inputs }: Trace): string => inputs.map(({ shape }) => shapeText(shape)).join(", ");

export function failsTheSameWay(a: Failure | undefined, b: Failure | undefined): boolean {
  const wording = ({ message }: Failure): string => message.replace(/\d+/g, "");
  return !!a && !!b && a.type === b.type && a.step?.layer === b.step?.layer && wording(a) === wording(b);
}

/** Two branches from a model's only input that cannot be joined. The search has tried that input at several sizes. */
function branchesDisagree({ inputs, steps, failure }: Trace, { expected, actual }: Mismatch): boolean {
  const [input, ...others] = inputs;
  const operands = failure?.step?.inputs ?? [];
  const isJoin = /^[ir]?(add|sub|mul|cat|matmul|bmm)$/.test(failure?.step?.op ?? "") && operands.length > 1;
  const isComputed = (shape: number[]): boolean =>
    shape[0] === input?.shape[0] &&
    steps.some(({ op, output }) => op !== "input" && output?.shape.join() === shape.join());
  const isOurs = [expected, actual].some((size) => dependsOn(size, "guess", "unknown") || isFlattened(size));
  return (
    others.length === 0 && isJoin && operands.every(isComputed) && !isOurs && steps.some(({ parameters }) => parameters)
  );
}

/** A layer gets its width on the wrong axis, straight from the layer that made it. */
function lacksTranspose({ steps, failure }: Trace, { expected, actual }: Mismatch): boolean {
  const { op = "", leaf, inputs: [shape = []] = [] } = failure?.step ?? {};
  const before = steps.findLast(({ parameters }) => parameters)?.op ?? "";
  const wantsChannels = /^(conv1d|batch_norm)$/.test(op);
  const comesFrom = wantsChannels ? /^(embedding|lstm|gru)$/ : /^(conv1d|batch_norm)$/;
  const isThere = shape.length === 3 && shape[wantsChannels ? 2 : 1] === expected.value;
  return !!leaf && isThere && comesFrom.test(before) && !isFlattened(actual) && !dependsOn(expected, "guess", "input");
}

/** A model that computed a size from its own `img_size`, and does not take an image of that size. */
function refusesOwnImageSize({ inputs }: Trace, { expected, actual, relation }: Mismatch): boolean {
  const [, , height, width, ...more] = inputs[0]?.shape ?? [];
  const [fixed, ...others] = [expected, actual].filter((size) => !dependsOn(size, "input"));
  const history = fixed ? ancestry(fixed) : [];
  const isOwnSide = ({ text, value, origin }: Size["scope"][number]): boolean =>
    /(^|\.)(im|img|image|input)_(size|res\w*)$/.test(text) && value === height && !!origin && history.includes(origin);
  const isOurs = [expected, actual].some((size) => dependsOn(size, "guess", "unknown"));
  const isImage = inputs.length === 1 && height === width && more.length === 0;
  return (
    relation === "equal" &&
    isImage &&
    !isOurs &&
    others.length === 0 &&
    history.some(({ scope }) => scope.some(isOwnSide))
  );
}

export const isFlattened = (size: Size): boolean => ancestry(size).some(({ label }) => label === "merged axes");

/** Whether we chose a block, a layer or a configuration file for the model. Their sizes look like the project's own. */
export function restsOnOurParts({ args = {} }: Build): boolean {
  return Object.values(args).some(
    (recipe) => recipe.guessed && ("file" in recipe || "items" in recipe || ("symbol" in recipe && !recipe.shallow)),
  );
}

/** Whether no input and no other choice of ours could have made the model work. */
export function provesABug(trace: Trace, mismatch: Mismatch | undefined): boolean {
  const { failure } = trace;
  if (failure?.type === "NameError") return true;
  if (!mismatch || mismatch.relation === "bounds") return false;
  const { expected, actual } = mismatch;
  if ([expected, actual].some((size) => dependsOn(size, "input", "unknown")))
    return branchesDisagree(trace, mismatch) || lacksTranspose(trace, mismatch) || refusesOwnImageSize(trace, mismatch);
  const guesses = (size: Size): string =>
    [...new Set(ancestry(size).flatMap(({ kind, label }) => (kind === "guess" ? [label] : [])))].sort().join();
  return mismatch.relation === "equal"
    ? guesses(expected) === guesses(actual)
    : guesses(expected) + guesses(actual) === "";
}

export function isEdited(size: Size, changes: ChangedLines): boolean {
  return ancestry(size).some(({ span }) => span && changes.within(span).length > 0);
}

/** Whether the change edited what the input must fit: the first layer, the Linear after a flatten, a size constant. */
export function editedInputSize(head: Trace, mismatch: Mismatch | undefined, changes: ChangedLines): boolean {
  if (mismatch) {
    const sides = [mismatch.expected, mismatch.actual];
    const [fixed, ...others] = sides.filter((size) => !dependsOn(size, "input"));
    return fixed !== undefined && others.length === 0 && isEdited(fixed, changes);
  }
  const { step, frames = [] } = head.failure ?? {};
  const isFirstLayer = !head.steps.some(({ parameters }) => parameters);
  const places = step?.leaf ? [step.built] : frames.slice(-1);
  return isFirstLayer && places.some((site) => site && changes.at(site));
}

/** Whether a failure could come from our choice of an image size or a length, rather than from a layer's width. */
export function hangsOnFreeAxes(mismatch: Mismatch | undefined): boolean {
  if (mismatch?.relation !== "equal") return true;
  const { expected, actual } = mismatch;
  return dependsOn(actual, "input") && (isFlattened(actual) || dependsOn(expected, "input"));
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
export function firstDifference(base: Trace | undefined, head: Trace): Step | undefined {
  const before = counterparts(base?.steps ?? [], head.steps);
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
