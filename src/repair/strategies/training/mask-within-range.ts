import { callsAt, errorOf, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { operandsOf, replace } from "../../syntax.ts";

/** Fills masked scores with the lowest value of their own type: it fits half precision, and an empty row stays finite. */
export const maskWithinRange: Strategy = async (situation) => {
  const fault = faultOf(situation, "overflow", "non-finite") ?? errorOf(situation, /without overflow/);
  const fills = await Promise.all(
    (fault?.sites ?? []).slice(0, 3).map((site) => callsAt(situation, site, /^masked_fill_?$/)),
  );
  return fills.flat().flatMap(({ path, node }) => {
    const { tensor, rest } = operandsOf(node);
    const value = rest[1];
    const isLow = value && /^-|-inf|finfo.*min|^[A-Z_]*(NEG|MASK)[A-Z_]*$/.test(value.text);
    if (!isLow || !tensor || !/^[\w.]+$/.test(tensor.text)) return [];
    return [{ splices: [replace(path, value, `torch.finfo(${tensor.text}.dtype).min`)], cost: COST.mends }];
  });
};
