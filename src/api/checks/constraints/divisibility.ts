import type { BaseValues, Patch } from "../../fault.ts";
import { rewriteConstant } from "../../repair/writing.ts";

import type { Constraint, Inspection } from "./inspection.ts";

const LARGEST_SIZE = 1e6;
const MOST_COUNTS = 3;

/** The one literal that gives an argument its value, and the number that the change replaced with it. */
function editOf(call: Inspection, parameter: string, base: BaseValues) {
  const known = call.evaluate(call.node(parameter));
  const [literal, ...others] = known?.kind === "constant" ? known.origins : [];
  const old = literal && others.length === 0 ? base.get(literal.node) : undefined;
  return old && literal && { ...old, node: literal.node, value: Number(old.text.replaceAll("_", "")) };
}

/** The counts of heads or groups that would do, best first. Changing that count leaves every shape as it is. */
function countsNear(sizes: number[], wanted: number, old: number | undefined): number[] {
  const [first = 0, second] = sizes;
  if (sizes.some((each) => !(each <= LARGEST_SIZE))) return [];
  // About as many groups as channels is a depthwise convolution.
  if (first === second && wanted >= first / 2 && wanted > 4) return [first];
  const keepsDirection = (count: number): boolean => old === undefined || (count - old) * (wanted - old) > 0;
  return Array.from({ length: first }, (_, index) => index + 1)
    .filter((count) => count > 1 && sizes.every((each) => each % count === 0) && keepsDirection(count))
    .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted) || b - a)
    .slice(0, MOST_COUNTS);
}

/** Rounds a size that the change edited, if it has a name, so that every layer that uses it follows. */
function roundedSize(call: Inspection, size: string, parts: string, base: BaseValues): Patch[] {
  const edit = editOf(call, size, base);
  if (!edit?.isAlone || call.call.contains(edit.node)) return [];
  const [wanted, count] = [call.number(size), call.number(parts)];
  const rounded = (wanted > edit.value ? Math.ceil : Math.floor)(wanted / count) * count;
  return rounded > 0 ? rewriteConstant(call.evaluate(call.node(size)), rounded) : [];
}

export function divisible(names: RegExp, size: string, parts: string): Constraint {
  const sizeNames = size.endsWith("_channels") && parts === "groups" ? ["in_channels", "out_channels"] : [size];
  return {
    names,
    isBroken: ({ number }) => number(size) % number(parts) > 0,
    needs: ({ number }) => `needs \`${size}\` (${number(size)}) to be divisible by \`${parts}\` (${number(parts)})`,
    patches: (call, base) => [
      ...countsNear(sizeNames.map(call.number), call.number(parts), editOf(call, parts, base)?.value).flatMap((count) =>
        rewriteConstant(call.evaluate(call.node(parts)), count),
      ),
      ...roundedSize(call, size, parts, base),
    ],
  };
}
