/** Pads a convolution or a pool that loses a border which the rest expects. */
import { historyOf } from "../../../diagnose/sizes.ts";
import { type FileSplice, factor } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Situation } from "../../situation.ts";
import { inTier, type Strategy, type Tier } from "../../strategy.ts";
import { Layer } from "./layer.ts";

const halfOf = (size: PlainNode): string =>
  size.is("integer") ? String(Math.floor(Number(size.text) / 2)) : `${factor(size)} // 2`;

/** The settings with which the output is the input divided, or for a transposed one multiplied, by the stride. */
function torchPadding(layer: Layer): FileSplice[] {
  const [kernel, dilation, stride = "1"] = [layer.get("kernel"), layer.get("dilation"), layer.get("stride")?.text];
  const [k = NaN, d = NaN, s = NaN] = [kernel?.text, dilation?.text ?? 1, stride].map(Number);
  const padded = (value: string | number): FileSplice[] => layer.set("padding", value);
  if (!kernel) return [];
  if (layer.enlarges) {
    const padding = Math.max(0, Math.ceil((k - s) / 2));
    return Number.isNaN(padding) ? [] : [...layer.set("outputPadding", 2 * padding - (k - s)), ...padded(padding)];
  }
  if (kernel.is("tuple")) return padded(`(${kernel.children.map(halfOf).join(", ")})`);
  if (k % 2 === 0)
    return padded(
      layer.scale === 1 && layer.kind.includes("Conv") ? '"same"' : Math.max(0, (k - (layer.scale || k)) >> 1),
    );
  // Half of a kernel that is only known by name keeps the size until that kernel becomes even.
  if (Number.isNaN(k) && layer.get("padding")?.text.includes("// 2") && !dilation) {
    const strided = `(${kernel.text} - 1) // 2`;
    return padded(s === 1 ? '"same"' : s > 1 ? strided : `"same" if ${stride} == 1 else ${strided}`);
  }
  const half = halfOf(kernel);
  if (d === 1 || !dilation) return padded(half);
  if (Number.isNaN(k)) return padded(`${factor(dilation)} * (${half})`);
  return padded(d * Number(half) || (half === "1" ? dilation.text : `${half} * ${factor(dilation)}`));
}

function namedPadding(layer: Layer): FileSplice[] {
  const [given = '"valid"', [from, to]] = [layer.get("padding")?.text, layer.sidesOf()];
  const isWhole = to === (layer.enlarges ? from * layer.scale : Math.ceil(from / layer.scale));
  return isWhole || !/valid/i.test(given)
    ? []
    : layer.set("padding", given.replace("valid", "same").replace("VALID", "SAME"));
}

function tierOf(layer: Layer, { changes, step, mismatch }: Situation): Tier | undefined {
  const [{ old }, [from, to]] = [layer.step, layer.sidesOf()];
  const [oldFrom, oldTo] = old ? layer.sidesOf(old) : [];
  const isBranch = (step?.inputs.length ?? 0) > 1 && !step?.leaf;
  const isPaddingMeant = changes.rewrote(layer.get("padding")) && !changes.wrote(layer.get("kernel"));
  if (!layer.isTorch) {
    const lostItBefore = changes.rewrote(layer.call) && oldTo === to;
    return !changes.wrote(layer.call) || lostItBefore ? undefined : isPaddingMeant ? "undoes" : "exact";
  }
  const keptItsBorder = [1, 2, 4].some((stride) => Math.ceil(from / stride) === oldTo || from * stride === oldTo);
  const isLikely = old
    ? from === oldFrom && to !== oldTo && keptItsBorder && !isPaddingMeant
    : isBranch && changes.wrote(layer.call);
  return isLikely ? "exact" : isBranch || !mismatch ? "mends" : undefined;
}

export const keepBorder: Strategy = {
  id: "keep-border",
  handles: ["mismatch", "too-small", "operands-differ"],
  tier: "mends",
  examples: { module: "self.conv = nn.Conv1d(4, 4, <<3|5>>, padding=<<1|1|2>>)\nreturn x + self.conv(x)" },
  propose(situation) {
    const wasShrunk = historyOf(situation.mismatch).some(({ label }) => /conv|pool/i.test(label ?? ""));
    if (!wasShrunk && !situation.fact("too-small", "operands-differ")) return [];
    const isChanged = ({ call }: Layer): number => Number(situation.changes.wrote(call));
    const layers = Layer.windows(situation).sort((a, b) => isChanged(b) - isChanged(a));
    const proposals = layers.flatMap((layer) => {
      const tier = tierOf(layer, situation);
      return tier ? [inTier(tier, layer.isTorch ? torchPadding(layer) : namedPadding(layer))] : [];
    });
    // Each of several new layers loses a border of its own.
    const together = proposals.filter(({ tier }) => tier === "exact" && !layers[0]?.isTorch);
    return [
      inTier(
        "exact",
        together.flatMap(({ splices }) => splices),
      ),
      ...proposals,
    ];
  },
};
