/** Has a recurrent layer return its whole sequence where the next layer needs one, and only its last state elsewhere. */

import { constructionOf } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { argumentOf, withArgument } from "../../syntax.ts";
import { LOSS, lastCall, removedArgument, rewrote } from "./syntax.ts";

const RECURRENT = /^(LSTM|GRU|SimpleRNN|RNN|ConvLSTM\dD)$/;
const FLAG = "return_sequences";

export const returnSequences: Strategy = async (situation) => {
  const steps = lastCall(situation);
  const failed = situation.trace.failure?.step;
  const last = steps.slice(0, -1).findLast(({ op }) => RECURRENT.test(op) || op === "Bidirectional");
  const [given = [], labels = []] = failed?.inputs ?? [];
  const call = last && (await constructionOf(situation, last, RECURRENT));
  if (!failed || !last?.built || !call) return [];
  const { path } = last.built;
  const flag = argumentOf(call, [FLAG]);
  // The change that set the flag meant it, and something after it has to follow.
  if (situation.changes.at(last.built)?.old && rewrote(situation, path, call, /return_sequences|True|False/)) return [];

  const isLoss = !failed.leaf && LOSS.test(failed.op);
  if (!flag || flag.type === "false") {
    const lacksAnAxis = isLoss ? labels.length > given.length : !situation.mismatch;
    return lacksAnAxis ? [{ splices: [withArgument(path, call, FLAG, -1, "True")], cost: COST.carries - 2 }] : [];
  }
  const hasSpareAxis = isLoss && given.length === last.output?.shape.length && labels.length < given.length;
  const splice = hasSpareAxis && flag.type === "true" ? removedArgument(path, flag) : undefined;
  return splice ? [{ splices: [splice], cost: COST.carries - 2 }] : [];
};
