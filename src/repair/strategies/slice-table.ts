/** Cuts a table that was made for the longest sequence down to the one at hand. */
import { dependsOn } from "../../diagnose/sizes.ts";
import { failingExpression } from "../calls.ts";
import { COST, type Strategy } from "../strategy.ts";
import { calleeOf, suffixed } from "../syntax.ts";

export const sliceTable: Strategy = async (situation) => {
  const { mismatch, trace } = situation;
  const [length, room] = [mismatch?.expected, mismatch?.actual].sort((a, b) => (a?.value ?? 0) - (b?.value ?? 0));
  const step = trace.failure?.step;
  // A number of patches is fixed by the model, and its table has to be that long.
  const isGiven = length && dependsOn(length, "input") && trace.inputs.some(({ shape }) => shape[1] === length.value);
  if (!step || step.leaf || !isGiven || !room || dependsOn(room, "input")) return [];
  const index = step.inputs.findIndex((shape) => shape.includes(room.value) && !shape.includes(length.value));
  const [table = [], data = []] = [step.inputs[index], step.inputs[index === 0 ? 1 : 0]];
  const isLong = (size: number, axis: number): boolean =>
    size === room.value && data.at(axis - table.length) === length.value;
  // Only the axis after the batch is a sequence's; the last is its width, except in scores between positions.
  if (data.at(-1) === length.value && data.at(-2) !== length.value) return [];
  return (await failingExpression(situation)).flatMap(({ path, operands }) => {
    const [operand, other] = [operands[index], operands[index === 0 ? 1 : 0]];
    const inner = operand?.descendants().find(({ type, text }) => type === "attribute" && /^self\.\w+$/.test(text));
    if (!inner || !other || calleeOf(inner.parent ?? inner) === inner.child("attribute")?.text) return [];
    const source = other.descendants().findLast(({ type, field }) => type === "identifier" && field !== "attribute");
    const own = other.type === "identifier";
    const cuts = table.map((size, axis) =>
      isLong(size, axis) ? `: ${source?.text}.size(${own ? axis - table.length + data.length : 1})` : ":",
    );
    const subscript = `[${cuts.slice(0, table.findLastIndex(isLong) + 1).join(", ")}]`;
    const whole = inner.parent?.type === "subscript" || inner.parent?.type === "attribute" ? operand : inner;
    return whole ? [{ splices: [suffixed(path, whole, subscript)], cost: COST.carries - 1 }] : [];
  });
};
