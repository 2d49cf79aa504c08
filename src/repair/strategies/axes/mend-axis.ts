/** Tries the other axes in a call that names one. */
import { argumentOf, argumentsOf, calledName } from "../../../python/call-arguments.ts";
import { type FileSplice, replace, replaceAll, suffixed, withArgument } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { itemsOf } from "../../../python/statements.ts";
import { passed, type Step } from "../../../trace/protocol.ts";
import { nodesOnTheWay } from "../../failing.ts";
import type { Situation } from "../../situation.ts";
import type { Strategy } from "../../strategy.ts";

const REDUCES = /^(mean|sum|max|min|amax|amin|std|var|norm|argmax|logsumexp|prod|reduce_\w+)$/;
export const TAKES_AXES = new RegExp(
  `${REDUCES.source}|^(cat|concat|[cC]oncatenate|stack|softmax|log_softmax|squeeze|unsqueeze|expand_dims|flatten|chunk|split|unbind|size|transpose|swapaxes|permute|movedim)$`,
);

const isInteger = (node: PlainNode | undefined): boolean => /^-?\d+$/.test(node?.text ?? "");
const axesOf = (rank: number): number[] => [...Array(rank).keys()];

function orders(axes: number[]): number[][] {
  return axes.length < 2
    ? [axes]
    : axes.flatMap((axis) => orders(axes.filter((other) => other !== axis)).map((rest) => [axis, ...rest]));
}

/** Moving one axis and leaving the others in order is what people mean far more often than a shuffle. */
function disorder(order: readonly number[]): number {
  return order.filter((axis, index) => axis !== (order[index - 1] ?? -1) + 1).length + (order[0] === 0 ? 0 : 2);
}

function otherOrders(call: PlainNode, rank: number): FileSplice[] {
  const [first, ...rest] = argumentsOf(call).positional.flatMap(itemsOf).filter(isInteger);
  const last = rest.at(-1);
  if (!first || !last || rank > 5) return [];
  const pairs = axesOf(rank)
    .flatMap((a) =>
      axesOf(rank)
        .slice(a + 1)
        .map((b) => [a, b]),
    )
    .sort(([a = 0, b = 0], [c = 0, d = 0]) => Number(!a) - Number(!c) || b - a - (d - c));
  const shuffles = orders(axesOf(rank)).sort((a, b) => disorder(a) - disorder(b));
  const options = rest.length === 1 && calledName(call) !== "permute" ? pairs : shuffles.slice(1, 7);
  return options.map((axes) => replaceAll(first, last, axes.join(", ")));
}

function otherAxes(call: PlainNode, rank: number, isTorch: boolean): FileSplice[] {
  const [name, callee] = [calledName(call), call.child("function")?.child("attribute")];
  const [keyword, keep, join] = isTorch ? ["dim", "keepdim", "cat"] : ["axis", "keepdims", "concatenate"];
  const given =
    argumentOf(call, "dim|axis|start_dim") ??
    argumentsOf(call).positional.filter(isInteger)[Number(/^(chunk|split)$/.test(name))];
  const count = rank + Number(/unsqueeze|expand|stack/.test(name));
  const axes = [...axesOf(count).slice(1), 0].filter((axis) => axis !== (Number(given?.text) + count) % count);
  const texts = (given ? isInteger(given) : name !== "size")
    ? axes.map((axis) => String(axis === count - 1 && axis > 1 ? -1 : axis))
    : [];
  return [
    ...(REDUCES.test(name) && given
      ? [withArgument(call, keep, argumentOf(call, keep)?.is("true") ? "False" : "True")]
      : []),
    ...(name === "unsqueeze" && given ? [suffixed(call, `.unsqueeze(${given.text})`)] : []),
    ...texts.map((text) =>
      given ? replace(given, text) : withArgument(call, name === "flatten" ? "start_dim" : keyword, text),
    ),
    ...(callee && name === "stack" ? [replace(callee, join)] : []),
  ];
}

/** The last step of a sequence is `[-1]` where time leads and `[:, -1]` where the batch does. */
function otherSubscript(node: PlainNode, mayBeTimeFirst: boolean): FileSplice[] {
  const [value, ...indices] = node.children;
  const [index, ...others] = indices.filter(({ text }) => text !== ":");
  const position = indices.indexOf(index as PlainNode);
  if (!value || !isInteger(index) || others.length > 0 || position > 1 || value.text.endsWith("shape")) return [];
  // Where the batch leads, this would give every sample the values of one.
  if (position === 1 && !mayBeTimeFirst) return [];
  return [replace(node, `${value.text}[${position ? "" : ":, "}${index?.text}]`)];
}

/** Of what these steps index. A recurrent layer's input may itself have time first. */
function mayLeadWithTime(steps: readonly Step[], { trace }: Situation): boolean {
  const rows = steps.find(({ op }) => op === "getitem")?.inputs[0]?.[0];
  const isBatch = rows !== undefined && rows === trace.inputs[0]?.shape[0];
  return !isBatch || trace.steps.some(({ op }) => /^(lstm|gru|rnn|multi_head)/i.test(op));
}

/** An axis that the change left alone can have gone stale only if the tensors' layout has moved. */
function isLayoutNew({ problem, steps }: Situation): boolean {
  const isRearranged = (now: number[] = [], old: number[] = now): boolean =>
    now.length !== old.length || (`${now}` !== `${old}` && `${now.toSorted()}` === `${old.toSorted()}`);
  return (
    !passed(problem.base) || steps.some(({ output, old }) => output && isRearranged(output.shape, old?.output?.shape))
  );
}

export const mendAxis: Strategy = {
  id: "mend-axis",
  handles: ["crash"],
  tier: "mends",
  isGuess: true,
  examples: {
    module: `self.embed = nn.Embedding(50, 6)
      self.conv = nn.Conv1d(6, 10, 3)
      return self.conv(self.embed(x).<<permute(0, 2, 1)|transpose(0, 1)|transpose(1, 2)>>)`,
  },
  propose(situation) {
    if (situation.trace.failure?.phase === "build") return [];
    const [isStale, isTorch] = [
      isLayoutNew(situation),
      situation.problem.comparison.target.framework.name === "pytorch",
    ];
    const options = nodesOnTheWay(situation).flatMap(({ node, steps, isChanged }) => {
      if (!node.is("call", "subscript") || !(isChanged || isStale)) return [];
      const name = node.child("function")?.child("object")?.text === "self" ? "" : calledName(node);
      const step = steps.find(({ op }) => op === name) ?? steps[0];
      const rank = (step?.op === name || !step?.output ? step?.inputs[0] : step.output.shape)?.length ?? 3;
      const hasAxis = TAKES_AXES.test(name) || isInteger(argumentOf(node, "dim|axis"));
      const isOrder = /^(transpose|swapaxes|permute)$/.test(name);
      const edits = node.is("subscript")
        ? otherSubscript(node, mayLeadWithTime(steps, situation))
        : isOrder
          ? otherOrders(node, rank)
          : hasAxis
            ? otherAxes(node, rank, isTorch)
            : [];
      // The calls take turns, those that the change wrote first. One that only measures is seldom at fault.
      return edits.map((edit, turn) => ({ edit, isChanged, turn: turn + (name === "size" ? 3 : 0) }));
    });
    return options.sort((a, b) => +b.isChanged - +a.isChanged || a.turn - b.turn).map(({ edit }) => edit);
  },
};
