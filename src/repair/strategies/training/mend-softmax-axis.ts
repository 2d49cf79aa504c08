import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Trace } from "../../../trace/protocol.ts";
import { callsAt, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, keywordOf, only, operandsOf, replace, withKeyword } from "../../syntax.ts";

/** The axis that the layer which made a tensor of this shape computed. */
function featureAxis({ steps }: Trace, shape: readonly number[]): number | undefined {
  const op = steps.find(({ parameters, output }) => parameters && output?.shape.join() === shape.join())?.op ?? "";
  return op.startsWith("conv") ? 1 : /^(linear|embedding|layer_norm|lstm|gru)$/.test(op) ? -1 : undefined;
}

function axisOf(call: PlainNode): PlainNode | undefined {
  const [callee, { tensor, rest }] = [calleeOf(call), operandsOf(call)];
  return keywordOf(call, "dim") ?? (/^[A-Z]/.test(callee) ? tensor : rest[callee === "normalize" ? 1 : 0]);
}

/** `nll_loss` reads its classes from the second axis. */
export const moveToClassAxis: Strategy = async (situation) => {
  const sites = faultOf(situation, "softmax-axis")?.madeAt ?? [];
  const calls = await Promise.all(sites.map((site) => callsAt(situation, site, /^log_?softmax$/i)));
  return calls.flat().flatMap(({ path, node }) => {
    const written = axisOf(node);
    return written ? [{ splices: [replace(path, written, "1")], cost: COST.mends }] : [];
  });
};

/** Moves a softmax or a normalisation off the batch axis, where only one other axis can be meant. */
export const moveOffBatchAxis: Strategy = async (situation) => {
  const { op = "", site, built, shape = [] } = faultOf(situation, "mixing") ?? {};
  if (!/softmax|^normalize$/.test(op)) return [];
  const call = only(await callsAt(situation, built ?? site, /softmax$|^normalize$/i));
  if (!call) return [];
  const written = axisOf(call.node);
  const others = [...shape.keys()].filter((axis) => axis > 0 && shape[axis] !== 1);
  const isScores = shape.length > 2 && shape.at(-1) === shape.at(-2);
  const formerly = /dim=(-?\d)/.exec(situation.changes.at(built ?? site ?? { path: "", line: 0 })?.old ?? "")?.[1];
  const axis = only(others) ?? (isScores ? -1 : (formerly ?? featureAxis(situation.trace, shape)));
  if (axis === undefined || (written && ![0, -shape.length].includes(Number(written.text)))) return [];
  const text = axis === shape.length - 1 && shape.length > 2 ? "-1" : String(axis);
  return [
    { splices: [written ? replace(call.path, written, text) : withKeyword(call, "dim", text)], cost: COST.mends },
  ];
};
