/** Resizes an upsampled map to its skip connection, where halving an odd size lost a row. */
import { lineAt } from "../../python/plain-tree.ts";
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
    const skip = large?.text.replace(/\.pop\(\)$/, "[-1]");
    if (!small || !large || !skip || skip.includes("(")) return [];
    const size = `size=${skip}.shape[2:]`;
    const factor = small
      .above("function_definition")
      ?.descendants()
      .findLast((node) => node.child("name")?.text === "scale_factor" && node.end <= small.end);
    const isAdjacent = factor && lineAt(small.source, small.start) - lineAt(small.source, factor.start) <= 1;
    const isStillThere = skip === large.text || small.start < large.start;
    const splices = [
      ...(isAdjacent ? [replace(path, factor, size)] : []),
      ...(functional && isStillThere
        ? [replace(path, small, `${functional}.interpolate(${small.text}, ${size})`)]
        : []),
    ];
    return splices.map((splice, index) => ({ splices: [splice], cost: COST.mends + 1.5 + index }));
  });
};
