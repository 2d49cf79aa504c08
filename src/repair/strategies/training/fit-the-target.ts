import { argumentsOf } from "../../../python/call-arguments.ts";
import { errorOf, lossCallAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { suffixed } from "../../syntax.ts";

const ABOUT_TARGETS =
  /Long|Float|Double|dtype|target size|multi-target|spatial targets|Expected target|floating point/i;

/** Gives a loss its targets in the type that it takes, and without a spare axis. The values stay as they are. */
export const fitTheTarget: Strategy = async (situation) => {
  const error = errorOf(situation, ABOUT_TARGETS);
  const step = situation.trace.failure?.step;
  const loss = error && /loss|entropy/.test(step?.op ?? "") ? await lossCallAt(situation, error.sites[0]) : undefined;
  const [prediction, target] = loss ? argumentsOf(loss.node).positional : [];
  const [scores = [], labels = []] = step?.inputs ?? [];
  if (!loss || !prediction || !target) return [];
  const takesClasses = /^(cross_entropy|nll_loss)$/.test(step?.op ?? "");
  const wanted = takesClasses ? scores.toSpliced(1, 1) : scores;
  const spareIn = (long: number[], short: number[]): number =>
    long.findLastIndex((size, axis) => size === 1 && long.toSpliced(axis, 1).join() === short.join());
  const [inLabels, inScores] = [spareIn(labels, wanted), takesClasses ? -1 : spareIn(scores, labels)];
  const shaped = inLabels >= 0 ? `.squeeze(${inLabels})` : inScores >= 0 ? `.unsqueeze(${inScores})` : "";
  if (!shaped && labels.join() !== wanted.join()) return [];
  const typed = takesClasses ? ".long()" : ".float()";
  const suffixes = shaped ? [shaped, shaped + typed] : [typed];
  return suffixes.map((suffix, index) => ({ splices: [suffixed(loss.path, target, suffix)], cost: COST.adds + index }));
};
