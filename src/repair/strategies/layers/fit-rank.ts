/** Gives a layer the number of axes that it asks for: adds the channel axis, or drops a flatten that came too soon. */
import { constructionOf } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { besides, lastCall, layerBefore, withoutLayer } from "./syntax.ts";

const COLLAPSES = /^(Flatten|Global\w+Pool(ing)?\dD)$/;

export const fitRank: Strategy = async (situation) => {
  const { step, message = "" } = situation.trace.failure ?? {};
  const [, wanted, found] = /expected (?:min_)?ndim=(\d+), found ndim=(\d+)/.exec(message) ?? [];
  const lacking = Number(wanted) - Number(found);
  if (!step?.leaf || !step.built || !(lacking > 0)) return [];
  const earlier = lastCall(situation).slice(0, -1);
  const flatten = earlier.findLast(({ op }) => COLLAPSES.test(op));
  if (flatten?.built) {
    // The failing layer is what the change brought, and takes the place of the old way to collapse.
    const call = await constructionOf(situation, flatten, COLLAPSES);
    const isReplaced = COLLAPSES.test(step.op) && !situation.changes.at(flatten.built);
    const splice = call && isReplaced ? withoutLayer(flatten.built.path, call) : undefined;
    return splice ? [{ splices: [splice], cost: COST.mends - 2 }] : [];
  }
  const isRawInput = earlier.every(({ op }) => /^(input|Rescaling|Normalization|Dropout|GaussianNoise)$/.test(op));
  const layer =
    lacking === 1 && isRawInput ? await constructionOf(situation, step, new RegExp(`^${step.op}$`)) : undefined;
  const reshape = layer && besides(layer, "Reshape");
  const sizes = step.inputs[0]?.slice(1) ?? [];
  const shape = [...(sizes.length === 1 ? [-1] : sizes), 1].join(", ");
  const splice = layer && reshape && layerBefore(step.built.path, layer, `${reshape}((${shape}))`);
  return splice ? [{ splices: [splice], cost: COST.adds }] : [];
};
