/** Rearranges an operand that has the right sizes on the wrong axes. */
import { replace, suffixed, textWith } from "../../../python/edits.ts";
import { failingOperations, LOSS, type Operation } from "../../failing.ts";
import { inTier, type Proposed, type Strategy } from "../../strategy.ts";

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

const move = (a: number, b: number): string =>
  Math.abs(a - b) === 1 ? `.transpose(${Math.min(a, b)}, ${Math.max(a, b)})` : `.movedim(${a}, ${b})`;

function forLayer(
  { node, operands: [operand] }: Operation,
  shape: number[],
  op: string,
  expected?: number,
): Proposed[] {
  if (!operand) return [];
  const channelled = suffixed(operand, ".unsqueeze(1)");
  if (expected === undefined) return /conv|norm/.test(op) ? [inTier("adds", channelled)] : [];
  const wantsLast = !/conv|batch_norm|group_norm|instance_norm/.test(op);
  const [from, to] = [shape.indexOf(expected, 1), wantsLast ? shape.length - 1 : 1];
  const isUnflattened = wantsLast && shape.length > 2 && shape.slice(1).reduce((a, b) => a * b) === expected;
  const flattened = isUnflattened ? inTier("exact", suffixed(operand, ".flatten(1)")) : undefined;
  if (from < 0 || from === to) return [flattened, expected === 1 && !wantsLast ? channelled : undefined];
  const moved = suffixed(operand, move(from, to));
  const thereAndBack = replace(node, textWith(node, moved) + move(to, from));
  // A norm leaves the layout as it found it.
  return [flattened, ...(op.includes("norm") ? [thereAndBack, moved] : [moved, thereAndBack])];
}

function forPair({ operands }: Operation, shapes: number[][], op: string): Proposed[] {
  return [1, 0].flatMap((index) => {
    const [operand, own = [], other = []] = [operands[index], shapes[index], shapes[1 - index]];
    const isTransposed = own.length > 1 && `${[...own.slice(0, -2), own.at(-1), own.at(-2)]}` === `${other}`;
    const sharesInner = /matmul|mm/.test(op) && index === 1 && own.at(-1) === other.at(-1);
    const suffixes = [
      ...(`${own}` === `${other},1` ? [".squeeze(-1)"] : []),
      ...(isTransposed || sharesInner ? [".transpose(-2, -1)"] : []),
      ...(/entropy|nll/.test(op) && index === 0 && own.length === 3 ? [".transpose(1, 2)"] : []),
      ...(LOSS.test(op) ? [] : broadcastSubscripts(own, other).slice(0, 2)),
    ];
    return suffixes.map((suffix) => operand && suffixed(operand, suffix));
  });
}

export const adaptOperand: Strategy = {
  id: "adapt-operand",
  handles: ["crash"],
  tier: "mends",
  isGuess: true,
  examples: {
    module: `self.conv = nn.Conv1d(4, 6, 3)
      <<|self.norm = nn.LayerNorm(6)>>
      h = self.conv(x)
      return <<h|self.norm(h)|self.norm(h.transpose(1, 2)).transpose(1, 2)>>`,
  },
  propose(situation) {
    const { step, trace, mismatch } = situation;
    const [shape = trace.steps.at(-1)?.output?.shape] = step?.inputs ?? [];
    if (!step || !shape) return [];
    return failingOperations(situation).flatMap((each) =>
      step.leaf ? forLayer(each, shape, step.op, mismatch?.expected.value) : forPair(each, step.inputs, step.op),
    );
  },
};
