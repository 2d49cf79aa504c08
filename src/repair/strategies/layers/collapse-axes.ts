import { constructionOf } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { besides, LOSS, lastCall, layerBefore } from "./syntax.ts";

const COLLAPSES = /Flatten\(|Global\w+Pool/;

export const collapseAxes: Strategy = async (situation) => {
  const failed = situation.trace.failure?.step;
  const [scores = [], labels = []] = failed?.inputs ?? [];
  if (!failed || failed.leaf || !LOSS.test(failed.op) || scores.length < 3 || labels.length > 2) return [];
  const { draft, changes } = situation;
  const removed = changes.removed.find(({ old }) => COLLAPSES.test(old));
  if (removed) {
    const start = await draft.offset(removed);
    return [{ splices: [{ path: removed.path, start, end: start, text: `${removed.old}\n` }], cost: COST.mends - 2 }];
  }
  const layers = lastCall(situation).filter(({ leaf }) => leaf);
  const head = layers.slice(layers.findLastIndex(({ op }) => !/^(Dense|Dropout|Activation|Softmax)$/.test(op)) + 1);
  const first = head.find(({ op }) => op === "Dense");
  const dense = first && (await constructionOf(situation, first, /^Dense$/));
  // A sequence may have any length, and an image has one size.
  const name = dense && besides(dense, scores.length === 3 ? "GlobalAveragePooling1D" : "Flatten");
  const splice = first?.built && dense && name ? layerBefore(first.built.path, dense, `${name}()`) : undefined;
  return splice ? [{ splices: [splice], cost: COST.mends - 2 }] : [];
};
