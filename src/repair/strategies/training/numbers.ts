/** Keeps values finite. */
import { operandsOf } from "../../../python/call-arguments.ts";
import { replace, suffixed } from "../../../python/edits.ts";
import { assignedValue } from "../../../python/names.ts";
import { spell } from "../../../python/spelling.ts";
import { operationsAt } from "../../failing.ts";
import type { Strategy } from "../../strategy.ts";

/** Bounds an operand that reaches exactly zero. One that goes negative is another fault, which a bound would hide. */
export const keepOffZero: Strategy = {
  id: "keep-off-zero",
  frameworks: ["pytorch"],
  handles: ["non-finite"],
  tier: "adds",
  examples: {
    module:
      "self.body = nn.Linear(7, 6)\nx = self.body(x)\nreturn (x - x[:, :1]).square()<<|.sqrt()|.clamp_min(1e-12).sqrt()>>",
  },
  propose(situation) {
    const { op = "", atZero } = situation.hint("non-finite") ?? {};
    const [side, bound] = op.includes("div") ? [1, "1e-6"] : [0, "1e-12"];
    const operands = atZero
      ? operationsAt(situation, situation.sites[0], op).flatMap((each) => each.operands[side] ?? [])
      : [];
    const splices = operands.map((operand) => suffixed(operand, `.clamp_min(${bound})`));
    return [...splices, splices.length === 2 ? splices : undefined];
  },
};

/** Fills masked scores with the lowest value of their own type: it fits half precision, and an empty row stays finite. */
export const maskWithinRange: Strategy = {
  id: "mask-within-range",
  frameworks: ["pytorch"],
  handles: ["overflow", "non-finite"],
  tier: "mends",
  examples: {
    module: `self.body = nn.Linear(7, 6)  # trained under torch.autocast(device)
      x = self.body(x)
      return x.masked_fill(x > 9, <<-100.0|-1e9|torch.finfo(x.dtype).min>>)`,
  },
  propose: (situation) =>
    situation.sites
      .slice(0, 3)
      .flatMap((site) => situation.callsAt(site, /^masked_fill_?$/))
      .map((call) => {
        const [tensor, , value] = operandsOf(call);
        const isLow = value && /^-|-inf|finfo.*min|^[A-Z_]*(NEG|MASK)[A-Z_]*$/s.test(assignedValue(value).text);
        return isLow && tensor?.is("identifier", "attribute")
          ? replace(value, `${spell(call, "torch.finfo")}(${tensor.text}.dtype).min`)
          : undefined;
      }),
};
