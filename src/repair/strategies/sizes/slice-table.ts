/** Cuts a table that was made for the longest sequence down to the one at hand. */
import { dependsOn, sidesOf } from "../../../diagnose/sizes.ts";
import { suffixed } from "../../../python/edits.ts";
import { failingOperations } from "../../failing.ts";
import type { Strategy } from "../../strategy.ts";

export const sliceTable: Strategy = {
  id: "slice-table",
  frameworks: ["pytorch"],
  handles: ["mismatch"],
  tier: "exact",
  examples: {
    step: `self.embed = nn.Embedding(30, 6)
      self.places = nn.Parameter(torch.zeros(50, 6))
      h = self.embed(torch.zeros_like(x).long())
      return (h + <<self.places[:7]|self.places|self.places[: h.size(1)]>>).mean(1)`,
  },
  propose(situation) {
    const { mismatch, trace, step } = situation;
    const [length, room] = sidesOf(mismatch).sort((a, b) => a.value - b.value);
    // A number of patches is fixed by the model, and its table has to be that long.
    const isGiven = length && dependsOn(length, "input") && trace.inputs.some(({ shape }) => shape[1] === length.value);
    if (!step || step.leaf || !isGiven || !room || dependsOn(room, "input")) return [];
    const index = step.inputs.findIndex((shape) => shape.includes(room.value) && !shape.includes(length.value));
    const [table = [], data = []] = [step.inputs[index], step.inputs[index === 0 ? 1 : 0]];
    const isLong = (size: number, axis: number): boolean =>
      size === room.value && data.at(axis - table.length) === length.value;
    // Only the axis after the batch is a sequence's; the last is its width, except in scores between positions.
    if (data.at(-1) === length.value && data.at(-2) !== length.value) return [];
    return failingOperations(situation).map(({ operands }) => {
      const [operand, other] = [operands[index], operands[index === 0 ? 1 : 0]];
      const held = operand?.find("attribute").find((node) => node.child("object")?.text === "self");
      const source = other?.find("identifier").findLast(({ field }) => field !== "attribute");
      if (!operand || !held || held.field === "function") return undefined;
      const cut = (axis: number): string =>
        `: ${source?.text}.size(${source === other ? axis - table.length + data.length : 1})`;
      const cuts = table
        .map((size, axis) => (isLong(size, axis) ? cut(axis) : ":"))
        .slice(0, table.findLastIndex(isLong) + 1);
      return suffixed(held.parent?.is("subscript", "attribute") ? operand : held, `[${cuts.join(", ")}]`);
    });
  },
};
