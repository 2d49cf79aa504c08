/** Makes two branches, or an output and its target, shrink or grow by the same factor. */

import { calledName } from "../../../python/call-arguments.ts";
import { type FileSplice, removeItem, replace, tupleOf } from "../../../python/edits.ts";
import { isRead } from "../../../python/names.ts";
import type { Situation } from "../../situation.ts";
import type { Strategy } from "../../strategy.ts";
import { Layer, unequalSides } from "./layer.ts";

/** Halving an odd size gives a ratio a little under 2. */
const LEAST_RATIO = 1.7;

const scopeOf = ({ call }: Layer) => call.above("function_definition");

/** Whether the change chose the stride of a layer that was there before. */
const isMeant = ({ changes }: Situation, layer: Layer): boolean =>
  changes.rewrote(layer.get("stride")) && !!layer.step.old;

/** The latest layer that enlarges has to arrive at the other side's size. */
function byEnlarging(situation: Situation, layers: Layer[], small: number, large: number): FileSplice[] {
  const enlarging = layers.filter(({ enlarges }) => enlarges);
  const last = enlarging.find((layer) => [small, large].includes(layer.sidesOf()[1]));
  const chosen = enlarging.find(({ call }) => situation.changes.at(call)) ?? last;
  if (!last || !chosen || isMeant(situation, last) || isMeant(situation, chosen)) return [];
  const scale = chosen.scale * Math.round(large / small) ** (last.sidesOf()[1] === small ? 1 : -1);
  if (!Number.isInteger(scale) || (scale === 1 && !chosen.get("kernel"))) return [];
  // Flax takes a number for each axis.
  const text = /\dd/i.test(chosen.kind) ? scale : tupleOf(Array((chosen.step.inputs[0]?.length ?? 3) - 2).fill(scale));
  // A kernel smaller than its stride would leave gaps.
  const tiles = scale > chosen.scale && chosen.get("kernel")?.text === chosen.get("stride")?.text;
  return [...chosen.set("stride", text), ...(tiles ? chosen.set("kernel", text) : [])];
}

/** One branch strides and the other does not, or strides twice. */
function amongBranches(situation: Situation, layers: Layer[]): FileSplice[][] {
  const free = layers.filter((layer) => layer.kind.includes("Conv") && !isMeant(situation, layer));
  const followed = free.flatMap((layer) => {
    const strides = layers
      .filter((other) => scopeOf(other) === scopeOf(layer))
      .flatMap((other) => other.get("stride")?.text ?? []);
    return [...new Set(strides)].filter((stride) => stride !== "1").map((stride) => layer.set("stride", stride));
  });
  const dropped = free.flatMap((layer) => {
    const keyword = layer.get("stride")?.parent;
    return keyword ? [keyword.is("keyword_argument") ? [removeItem(keyword)] : layer.set("stride", 1)] : [];
  });
  // A branch that got a pool may still pass its stride on to a block of the project's.
  const passed = situation
    .changedNodes("identifier")
    .filter((node) => node.text === "stride" && isRead(node) && node.above("argument_list"));
  const unpooled = passed.filter((node) => !/pool/i.test(calledName(node.above("call"))));
  return [...followed, ...dropped, ...unpooled.map((node) => [replace(node, "1")])];
}

export const matchStrides: Strategy = {
  id: "match-strides",
  handles: ["crash"],
  tier: "mends",
  examples: {
    module: `self.conv = nn.Conv1d(4, 6, 3, padding=1<<|, stride=2>>)
      self.skip = nn.Conv1d(4, 6, 1<<||, stride=2>>)
      return self.conv(x) + self.skip(x)`,
  },
  propose(situation) {
    const [small = 1, large = 1] = unequalSides(situation) ?? [];
    if (large < LEAST_RATIO * small) return [];
    const layers = Layer.windows(situation);
    return [byEnlarging(situation, layers, small, large), ...amongBranches(situation, layers)];
  },
};
