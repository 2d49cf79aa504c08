/** Makes two sizes agree by editing the one that the change forgot, where it is written. */

import type { ChangedLines, Piece } from "../../diagnose/changed-lines.ts";
import { counterparts, inputsText, isFlattened } from "../../diagnose/evidence.ts";
import { ancestry, copiedFrom, dependsOn, type Mismatch, type Size } from "../../diagnose/sizes.ts";
import type { Trace } from "../../trace/protocol.ts";
import { stepsOf } from "../calls.ts";
import { candidatesFor } from "../size-edits.ts";
import { type Way, waysToSet } from "../size-slots.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../strategy.ts";
import { calleeOf } from "../syntax.ts";

const LARGE_DIVISOR = 4;
const MOST_CANDIDATES = 8;
const SYMMETRIC = /^(r?i?(add|sub|mul)|cat|concat|concatenate|stack|matmul|bmm)$/i;

/** One of the two sizes, as the one to edit. */
interface Side {
  /** Whether it is what a layer gets, rather than what the layer asks for or one of two equal operands. */
  isProducer: boolean;
  isActual: boolean;
  other: Size;
  /** What it was made from and the other was not. */
  own: Size[];
  isRewritten: boolean;
  isOtherRewritten: boolean;
}

/** The divisors to try, nearest first. */
function divisorsFor({ expected, actual }: Mismatch, { failure }: Trace): number[] {
  const isGrouped = /groups/.test(failure?.message ?? "");
  const isReshape = /^(view|reshape|unflatten)$/i.test(failure?.step?.op ?? "");
  const nearest = Array.from({ length: Math.min(actual.value, 4096) }, (_, index) => index + 2)
    .filter((divisor) => actual.value % divisor === 0)
    .sort((a, b) => Math.abs(a - expected.value) - Math.abs(b - expected.value));
  // A large size that should divide another is one that should equal it, such as the length of a flattened row.
  return expected.value * LARGE_DIVISOR > actual.value && (isReshape || isGrouped)
    ? [actual.value, ...nearest.slice(0, 1)]
    : [...nearest.slice(0, 2), ...(isGrouped ? [actual.value] : [])];
}

/** The dividend that keeps its quotient, where the change rewrote the divisor or its square root. */
function dividendsFor({ expected, actual }: Mismatch, changes: ChangedLines): number[] {
  const pieces = changes.lines.flatMap((line) => line.pieces);
  return [1, 2].flatMap((power) =>
    pieces
      .filter(({ text }) => Number(text) ** power === expected.value)
      .map(({ old }) => (actual.value / Number(old) ** power) * expected.value),
  );
}

function wantedFor({ isActual, other }: Side, mismatch: Mismatch, { changes, trace }: Situation): number[] {
  if (mismatch.relation !== "divides") return isActual && mismatch.relation === "bounds" ? [] : [other.value];
  return isActual ? dividendsFor(mismatch, changes) : divisorsFor(mismatch, trace);
}

/** Whether the change rewrote the size or its default, as opposed to writing it on a new line. */
function wasRewritten({ span }: Size, changes: ChangedLines): boolean {
  const replaces = ({ old, text }: Piece): boolean => old !== "" || /\w=/.test(text);
  return !!span && changes.within(span).some(({ line, pieces }) => line.old !== undefined && pieces.some(replaces));
}

/** Nobody deepens a model by accident. */
function countsLayers({ span }: Size, changes: ChangedLines): boolean {
  return !!span && /layers\s*=\s*$/i.test(changes.at(span)?.text.slice(0, span.column) ?? "");
}

async function isInReshape({ draft }: Situation, { slots: [slot] }: Way): Promise<boolean> {
  const call = slot?.size.span && (await draft.nodeAt(slot.size.span))?.above("call");
  return !!call && /^(view|reshape|Reshape|unflatten|Unflatten)$/.test(calleeOf(call));
}

/** Nothing for an edit that would go against the change. */
async function costOf(way: Way, side: Side, situation: Situation): Promise<number | undefined> {
  const { changes, mismatch, trace } = situation;
  const isOwnEdit = (size: Size): boolean =>
    size.kind !== "measured" && side.own.includes(size) && wasRewritten(size, changes);
  const undoes = way.slots.some(({ size }) => ancestry(size).some(isOwnEdit));
  const isCarried = way.slots.every(({ size, wanted }) => changes.turned(size.value, wanted));
  const isDivision = mismatch?.relation === "divides";
  if (side.isProducer) {
    // A reshape that turned the batch into other rows is at fault, and not the layer that gets them.
    const movesRows = trace.failure?.step?.inputs[0]?.[0] !== trace.inputs[0]?.shape[0];
    if (movesRows && (await isInReshape(situation, way))) return COST.carries - 1;
    // What feeds a layer follows that layer only where the change moved the layer's size and left its twin.
    return side.isOtherRewritten && !undoes && (isCarried || !way.isFactor || isDivision)
      ? COST.carries + 1
      : undefined;
  }
  if (undoes && side.isOtherRewritten) return COST.mends;
  // Offsetting an edit further down would only undo it in disguise.
  const isSlip = way.slots.every(({ size }) => wasRewritten(size, changes) && !countsLayers(size, changes));
  // The data grew and the size was edited to follow, but miscounted.
  if (undoes && isSlip && isStatedInput(side.other) && isFedAnew(situation)) return COST.mends;
  if (undoes) return !isSlip || way.depth > 2 || side.isActual || isStatedInput(side.other) ? undefined : COST.undoes;
  return COST.carries + Number(side.isActual) + (isDivision && !isCarried ? 2 : 0);
}

function sideOf(size: Size, other: Size, isActual: boolean, { changes, trace }: Situation): Side {
  const [ours, theirs] = [ancestry(size), ancestry(other)];
  const own = ours.filter((each) => !theirs.includes(each));
  return {
    ...{ isActual, other, own },
    isProducer: isActual && !SYMMETRIC.test(trace.failure?.step?.op ?? ""),
    isRewritten: own.some((each) => wasRewritten(each, changes)),
    isOtherRewritten: theirs.some((each) => !ours.includes(each) && wasRewritten(each, changes)),
  };
}

export const carrySize: Strategy = async (situation) => {
  const { mismatch, trace } = situation;
  if (!mismatch) return [];
  const candidates: Candidate[] = [];
  for (const isActual of [false, true]) {
    const [size, other] = isActual ? [mismatch.actual, mismatch.expected] : [mismatch.expected, mismatch.actual];
    const side = sideOf(size, other, isActual, situation);
    // A width that has to match a length or an image's side means that the axes are mixed up.
    if (!isActual && !side.isRewritten && !side.isOtherRewritten && isMisplacedAxis(other, situation)) continue;
    if (!side.isRewritten && !side.isOtherRewritten && squaresAnOperand(size, other, situation)) continue;
    const isConsumer = !isActual && !!trace.failure?.step?.leaf && mismatch.relation === "equal";
    for (const wanted of wantedFor(side, mismatch, situation)) {
      for (const way of waysToSet(size, wanted, other, new Set(ancestry(other)))) {
        const cost = await costOf(way, side, situation);
        const found = cost === undefined ? [] : await candidatesFor(situation, way, other, cost);
        candidates.push(...found.map((candidate) => ({ ...candidate, isConsumer })));
      }
    }
  }
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, MOST_CANDIDATES);
};

/** Whether an operand has the other size already, on another axis: resizing it would only hide the mix-up. */
function squaresAnOperand(size: Size, other: Size, { trace }: Situation): boolean {
  const { op = "", inputs = [] } = trace.failure?.step ?? {};
  const hasBoth = (shape: number[]): boolean => shape.at(-1) === size.value && shape.slice(1, -1).includes(other.value);
  return /^r?i?(add|sub|mul)$/.test(op) && inputs.some((shape) => shape.length === 3 && hasBoth(shape));
}

/** A first layer that was changed away from the data may be ahead of the data; taking that back could be wrong. */
function isStatedInput(size: Size): boolean {
  return ancestry(size)
    .slice(0, 2)
    .some(({ kind }) => kind === "input");
}

function isFedAnew({ problem: { base }, trace }: Situation): boolean {
  const widths = ({ inputs }: Trace): string => inputs.map(({ shape }) => shape.slice(1)).join(";");
  return !!base?.inputs.length && widths(base) !== widths(trace);
}

/** Whether a layer gets a free axis of the input where, on base, it got the same shape in another order. */
function isMisplacedAxis(actual: Size, situation: Situation): boolean {
  const { trace, problem, mismatch } = situation;
  const countsLabels = trace.failure?.phase === "caller" && trace.failure.mismatch?.relation === "bounds";
  if (countsLabels || isFlattened(actual) || copiedFrom(actual).kind === "+") return false;
  const given = trace.failure?.step?.inputs[0] ?? [];
  const steps = stepsOf(situation);
  const before = counterparts(problem.base?.steps ?? [], steps).at(-1)?.inputs[0];
  const isRearranged =
    !before || (before.join() !== given.join() && before.toSorted().join() === given.toSorted().join());
  const fitsElsewhere = isRearranged && given.slice(1).includes(mismatch?.expected.value ?? -1);
  const isFree = dependsOn(actual, "input") && !isStatedInput(actual);
  // Weights that the code multiplies by itself are a layer too.
  const isLength =
    /^(matmul|dot)$/.test(trace.failure?.step?.op ?? "") &&
    !!problem.base &&
    inputsText(problem.base) === inputsText(trace) &&
    trace.inputs.some(({ shape }) => shape.slice(0, -1).includes(actual.value)) &&
    !ancestry(actual).some(({ kind }) => kind === "+");
  return (
    isLength ||
    (fitsElsewhere && given.length > 2 && (dependsOn(actual, "input") || !!before)) ||
    (isFree && !!trace.failure?.step?.leaf)
  );
}
