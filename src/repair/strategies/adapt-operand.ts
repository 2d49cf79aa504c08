/** Rearranges an operand that has the right sizes on the wrong axes. */
import type { PlainNode } from "../../python/plain-tree.ts";
import { failingExpression } from "../calls.ts";
import { type Candidate, COST, type Strategy } from "../strategy.ts";
import { replace, suffixed } from "../syntax.ts";

const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

/** The subscript that lines a smaller shape up with a larger one, such as `[:, None, None, :]`. */
function broadcastSubscripts(small: readonly number[], large: readonly number[]): string[] {
  function place(from: number, to: number): string[][] {
    if (to === large.length) return from === small.length ? [[]] : [];
    const fits = small[from] === large[to] || small[from] === 1;
    const kept = fits ? place(from + 1, to + 1).map((rest) => [":", ...rest]) : [];
    const added = from === 0 ? [] : place(from, to + 1).map((rest) => ["None", ...rest]);
    // A mask over keys belongs on the last axis, so new axes go as early as they can.
    return [...added, ...kept];
  }
  return small.length < large.length ? place(0, 0).map((parts) => `[${parts.join(", ")}]`) : [];
}

function forLayer(
  path: string,
  call: PlainNode,
  operand: PlainNode,
  shape: number[],
  op: string,
  expected?: number,
): Candidate[] {
  const add = (suffix: string, cost: number): Candidate => ({
    splices: [suffixed(path, operand, suffix)],
    cost,
    isGuess: true,
  });
  if (expected === undefined) return /conv|norm/.test(op) ? [add(".unsqueeze(1)", COST.adds)] : [];
  const wantsLast = !/conv|batch_norm|group_norm|instance_norm/.test(op);
  const [from, to] = [shape.indexOf(expected, 1), wantsLast ? shape.length - 1 : 1];
  const flattened =
    shape.length > 2 && product(shape.slice(1)) === expected && wantsLast ? [add(".flatten(1)", COST.carries - 1)] : [];
  const channelled = expected === 1 && !wantsLast ? [add(".unsqueeze(1)", COST.mends)] : [];
  if (from < 0 || from === to) return [...flattened, ...channelled];
  const move = (a: number, b: number): string =>
    Math.abs(a - b) === 1 ? `.transpose(${Math.min(a, b)}, ${Math.max(a, b)})` : `.movedim(${a}, ${b})`;
  const text =
    call.source.slice(call.start, operand.start) +
    suffixed(path, operand, move(from, to)).text +
    call.source.slice(operand.end, call.end);
  const thereAndBack = {
    splices: [replace(path, call, text + move(to, from))],
    cost: COST.mends + (op.includes("norm") ? -1 : 1.5),
    isGuess: true,
  };
  return [...flattened, add(move(from, to), COST.mends + 1), thereAndBack];
}

function forPair(path: string, operands: PlainNode[], shapes: number[][], op: string): Candidate[] {
  return operands.slice(0, 2).flatMap((operand, index) => {
    const [own = [], other = []] = [shapes[index], shapes[1 - index]];
    const isSqueezable = own.at(-1) === 1 && own.slice(0, -1).join() === other.join();
    const isTransposed = own.length > 1 && [...own.slice(0, -2), own.at(-1), own.at(-2)].join() === other.join();
    const sharesInner = /matmul|mm/.test(op) && index === 1 && own.at(-1) === other.at(-1);
    const suffixes = [
      ...(isSqueezable ? [".squeeze(-1)"] : []),
      ...(isTransposed || sharesInner ? [".transpose(-2, -1)"] : []),
      ...(/entropy|nll/.test(op) && index === 0 && own.length === 3 ? [".transpose(1, 2)"] : []),
      ...(/loss|entropy/.test(op) ? [] : broadcastSubscripts(own, other).slice(0, 2)),
    ];
    return suffixes.map((suffix) => ({
      splices: [suffixed(path, operand, suffix)],
      cost: COST.mends + 2 - index / 2,
      isGuess: true,
    }));
  });
}

export const adaptOperand: Strategy = async (situation) => {
  const step = situation.trace.failure?.step;
  const [shape = situation.trace.steps.at(-1)?.output?.shape] = step?.inputs ?? [];
  if (!step || !shape) return [];
  return (await failingExpression(situation)).flatMap(({ path, node, operands }) => {
    const [first] = operands;
    if (!step.leaf) return forPair(path, operands, step.inputs, step.op);
    return first ? forLayer(path, node, first, shape, step.op, situation.mismatch?.expected.value) : [];
  });
};
