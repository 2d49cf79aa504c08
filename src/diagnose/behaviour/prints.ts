/** Compares tensors by the few numbers that stand for them. */
import type { Print } from "../../trace/schema/observations.ts";

/** Sums in another order differ by this share of a tensor's norm, even where nudged weights moved nothing. */
const LEAST_ROUNDING = 2e-5;
/** For a model that was too costly to run twice. */
const UNMEASURED_ROUNDING = 3e-4;
const TIMES_ROUNDING = 20;

/** An estimate of the norm of their difference. */
export function distance(a: Print, b: Print): number {
  const squares = a.projections.map((value, index) => (value - (b.projections[index] ?? 0)) ** 2);
  return Math.max(Math.abs(a.norm - b.norm), Math.sqrt(squares.reduce((sum, each) => sum + each, 0) / squares.length));
}

/** How far apart they are, as a share of the larger one's norm, or 0 if rounding or `slack` explains it. */
export function gapBetween(a: Print, b: Print, slack = 0): number {
  if (a.count !== b.count) return 1;
  const norm = Math.max(a.norm, b.norm);
  const share = a.rounding === undefined || b.rounding === undefined ? UNMEASURED_ROUNDING : LEAST_ROUNDING;
  const rounding = share * norm + TIMES_ROUNDING * Math.max(a.rounding ?? 0, b.rounding ?? 0) + slack;
  return distance(a, b) > rounding ? distance(a, b) / (norm || 1) : 0;
}

/** For values on the way, whose rounding is not measured. */
export function isWithin(a: Print, b: Print, share: number): boolean {
  return a.count === b.count && distance(a, b) <= share * Math.max(a.norm, b.norm);
}
