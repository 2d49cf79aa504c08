/** Tells a bare `squeeze()` which axes to remove, so that it spares a batch of one. */
import { callsAt } from "../faults.ts";
import { type Candidate, COST, type Strategy } from "../strategy.ts";
import { operandsOf, replace, suffixed } from "../syntax.ts";

export const nameTheAxis: Strategy = async (situation) => {
  const candidates: Candidate[] = [];
  for (const { op, site, inputs, output } of situation.trace.steps) {
    const [shape = []] = inputs;
    if (op !== "squeeze" || shape[0] !== 1 || output?.shape[0] === 1) continue;
    const spare = [...shape.keys()].filter((axis) => axis > 0 && shape[axis] === 1).reverse();
    const isTrailing = spare.every((axis, count) => axis === shape.length - 1 - count);
    const suffix = spare.map((axis) => `.squeeze(${isTrailing ? -1 : axis})`).join("");
    for (const { path, node } of await callsAt(situation, site, /^squeeze$/)) {
      const { tensor, rest } = operandsOf(node);
      if (tensor && rest.length === 0 && !/\b(dim|axis)=/.test(node.child("arguments")?.text ?? ""))
        candidates.push({
          splices: [replace(path, node, suffixed(path, tensor, suffix).text)],
          cost: COST.carries - 1,
        });
    }
  }
  return candidates;
};
