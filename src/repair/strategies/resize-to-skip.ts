/** Resizes an upsampled map to its skip connection, where halving an odd size lost a row. */
import { failingExpression } from "../calls.ts";
import { COST, type Strategy } from "../strategy.ts";
import { replace, spellingOf } from "../syntax.ts";

export const resizeToSkip: Strategy = async (situation) => {
  const step = situation.trace.failure?.step;
  const [left = [], right = []] = step?.inputs ?? [];
  const differences = left.slice(2).map((size, axis) => Math.abs(size - (right[axis + 2] ?? Infinity)));
  const wasUpsampled = situation.trace.steps.some(({ op }) => /transpose\dd|interpolate|upsample/.test(op));
  if (!wasUpsampled || left.length !== right.length || Math.max(0, ...differences) !== 1) return [];
  const smaller = left.slice(2).some((size, axis) => size < (right[axis + 2] ?? 0)) ? 0 : 1;
  return (await failingExpression(situation)).flatMap(({ path, operands }) => {
    const [small, large] = [operands[smaller], operands[1 - smaller]];
    const functional = small && spellingOf("functional", small.source);
    if (!small || !large || !functional || large.descendants().some(({ type }) => type === "call")) return [];
    return [
      {
        splices: [replace(path, small, `${functional}.interpolate(${small.text}, size=${large.text}.shape[2:])`)],
        cost: COST.mends + 2,
      },
    ];
  });
};
