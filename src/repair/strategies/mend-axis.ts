/** Tries the other axes in a call that names one. */
import { counterparts } from "../../diagnose/evidence.ts";
import { argumentsOf } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { passed } from "../../trace/protocol.ts";
import { type Found, nodesOnTheWay } from "../calls.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../strategy.ts";
import { argumentOf, calleeOf, replace, suffixed, withArgument } from "../syntax.ts";

const REDUCES = /^(mean|sum|max|min|amax|amin|std|var|norm|argmax|logsumexp|prod|reduce_\w+)$/;
const JOINS = /^(cat|concat|concatenate|stack|Concatenate)$/;
export const TAKES_AXES = new RegExp(
  `${REDUCES.source}|${JOINS.source}|^(softmax|log_softmax|squeeze|unsqueeze|expand_dims|flatten|chunk|split|unbind|size|transpose|swapaxes|permute|movedim)$`,
);
const MOST_CANDIDATES = 12;

export const isInteger = (node: PlainNode | undefined): boolean => /^-?\d+$/.test(node?.text ?? "");

function orders(axes: number[]): number[][] {
  return axes.length < 2
    ? [axes]
    : axes.flatMap((axis) => orders(axes.filter((other) => other !== axis)).map((rest) => [axis, ...rest]));
}

/** Moving one axis and leaving the others in order is what people mean far more often than a shuffle. */
function disorder(order: readonly number[]): number {
  return order.filter((axis, index) => axis !== (order[index - 1] ?? -1) + 1).length + (order[0] === 0 ? 0 : 2);
}

function otherOrders({ path, node }: Found, rank: number): FileSplice[][] {
  const given = argumentsOf(node)
    .positional.flatMap((each) => (/^(tuple|list)$/.test(each.type) ? each.children : [each]))
    .filter(isInteger);
  const [first, last] = [given[0], given.at(-1)];
  if (!first || !last || given.length < 2 || rank > 5) return [];
  const all = Array.from({ length: rank }, (_, axis) => axis);
  const isSwap = given.length === 2 && calleeOf(node) !== "permute";
  const pairs = all
    .flatMap((a) => all.slice(a + 1).map((b) => [a, b]))
    .sort(([a = 0, b = 0], [c = 0, d = 0]) => Number(!a) - Number(!c) || b - a - (d - c));
  const options = isSwap
    ? pairs
    : orders(all)
        .sort((a, b) => disorder(a) - disorder(b))
        .slice(1, 7);
  return options.map((axes) => [{ path, start: first.start, end: last.end, text: axes.join(", ") }]);
}

function otherAxes({ path, node }: Found, rank: number): FileSplice[][] {
  const name = calleeOf(node);
  const keyword = argumentsOf(node).keywords.some((each) => /^(axis|keepdims)$/.test(each.name)) ? "axis" : "dim";
  const positional = argumentsOf(node).positional.filter(isInteger);
  const given = argumentOf(node, ["dim", "axis", "start_dim"]) ?? positional.at(/^(chunk|split)$/.test(name) ? 1 : 0);
  const count = rank + Number(/unsqueeze|expand|stack/.test(name));
  const current = isInteger(given) ? (Number(given?.text) + count) % count : undefined;
  const axes = [...Array.from({ length: count - 1 }, (_, index) => index + 1), 0].filter((axis) => axis !== current);
  const spelled = (axis: number): string => (axis === count - 1 && axis > 1 ? "-1" : String(axis));
  const moved = axes.map((axis): FileSplice[] => {
    if (given) return isInteger(given) ? [replace(path, given, spelled(axis))] : [];
    return name === "size"
      ? []
      : [withArgument(path, node, name === "flatten" ? "start_dim" : keyword, -1, spelled(axis))];
  });
  const keep = keyword === "axis" ? "keepdims" : "keepdim";
  const kept =
    REDUCES.test(name) && given
      ? [[withArgument(path, node, keep, -1, argumentOf(node, [keep])?.text === "True" ? "False" : "True")]]
      : [];
  const callee = node.child("function")?.child("attribute");
  const joined =
    callee && name === "stack" ? [[replace(path, callee, keyword === "axis" ? "concatenate" : "cat")]] : [];
  const twice = name === "unsqueeze" && given ? [[suffixed(path, node, `.unsqueeze(${given.text})`)]] : [];
  return [...kept, ...twice, ...moved, ...joined];
}

/** The last step of a sequence is `[-1]` where time leads and `[:, -1]` where the batch does. */
function otherSubscript({ path, node }: Found): FileSplice[][] {
  const value = node.child("value");
  const index = /^\[(:, *)?(-?\d+)(?:, *:)*\]$/.exec(node.source.slice(value?.end, node.end));
  if (!value || !index || value.text.endsWith("shape")) return [];
  return [[replace(path, node, `${value.text}[${index[1] ? "" : ":, "}${index[2]}]`)]];
}

/** An axis that the change left alone can have gone stale only if the tensors' layout has moved. */
function isLayoutNew({ problem, trace }: Situation): boolean {
  const before = counterparts(problem.base?.steps ?? [], trace.steps);
  const isRearranged = (now: number[] = [], old: number[] = now): boolean =>
    now.length !== old.length || (now.join() !== old.join() && now.toSorted().join() === old.toSorted().join());
  return (
    !passed(problem.base) ||
    trace.steps.some(({ output }, index) => isRearranged(output?.shape, before[index]?.output?.shape))
  );
}

export const mendAxis: Strategy = async (situation) => {
  if (situation.problem.observation || situation.trace.failure?.phase === "build") return [];
  const candidates = (await nodesOnTheWay(situation)).flatMap((found, position): Candidate[] => {
    const isOwnLayer = found.node.child("function")?.child("object")?.text === "self";
    const name = isOwnLayer ? "" : calleeOf(found.node);
    const namesAxis = found.node.type === "call" && isInteger(argumentOf(found.node, ["dim", "axis"]));
    if (!found.isChanged && !isLayoutNew(situation)) return [];
    const step = found.steps.find(({ op }) => op === name) ?? found.steps[0];
    const rank = (step?.op === name || !step?.output ? step?.inputs[0] : step.output.shape)?.length ?? 3;
    const isOrder = /^(transpose|swapaxes|permute)$/.test(name);
    const options =
      found.node.type === "subscript"
        ? otherSubscript(found)
        : isOrder
          ? otherOrders(found, rank)
          : namesAxis || TAKES_AXES.test(name)
            ? otherAxes(found, rank)
            : [];
    const cost = COST.mends + (found.isChanged ? 0 : 3) + Number(name === "size") + position / 200;
    return options
      .filter((splices) => splices.length > 0)
      .map((splices, index) => ({ splices, cost: cost + index * 0.4, isGuess: true }));
  });
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, MOST_CANDIDATES);
};
