import { callsAt, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { keywordOf, only, withKeyword } from "../../syntax.ts";

const SEQUENCE_LAYER = /^(LSTM|GRU|RNN|MultiheadAttention|Transformer\w*Layer|Transformer)$/;

/** Tells a sequence layer where the batch is. */
export const setBatchFirst: Strategy = async (situation) => {
  const layer = only(await callsAt(situation, faultOf(situation, "mixing")?.built, SEQUENCE_LAYER));
  const setting = layer && (keywordOf(layer.node, "batch_first")?.text ?? "False");
  if (!layer || (setting !== "True" && setting !== "False")) return [];
  return [{ splices: [withKeyword(layer, "batch_first", setting === "True" ? "False" : "True")], cost: COST.mends }];
};
