import { copiedFrom, type Size } from "../../../diagnose/sizes.ts";

/** A place in the source where a size is written, and the value that it would need. */
export interface Slot {
  size: Size;
  wanted: number;
}

/** Slots that together give a size its wanted value. `isFactor` if they are only part of its expression. */
export interface Way {
  slots: Slot[];
  depth: number;
  isFactor: boolean;
}

const DEEPEST = 40;

/** The operands of a product, however it is bracketed. */
export function factorsOf(size: Size, depth = 0): Size[] {
  return size.kind === "*" && depth < DEEPEST ? size.parents.flatMap((parent) => factorsOf(parent, depth + 1)) : [size];
}

/** For each operand that could do it alone, the value that it would need. */
function inverted(size: Size, wanted: number): [Size, number][] {
  const [left, right] = size.parents;
  if (size.kind === "*") return factorsOf(size).map((factor) => [factor, (wanted * factor.value) / size.value]);
  if (size.kind === "+") return size.parents.map((term) => [term, wanted - size.value + term.value]);
  if (!left || !right) return [];
  if (size.kind === "-")
    return [
      [left, wanted + right.value],
      [right, left.value - wanted],
    ];
  return size.kind === "//"
    ? [
        [left, wanted * right.value],
        [right, left.value / wanted],
      ]
    : [];
}

/** Changing several factors at once: height and width together, or each to match its axis on the other side. */
function together(size: Size, wanted: number, other: Size): [Size, number][][] {
  const factors = factorsOf(size);
  const axes = factorsOf(copiedFrom(other)).map(({ value }) => value);
  const aligned =
    axes.length === factors.length && wanted === other.value
      ? factors.map((factor, index): [Size, number] => [factor, axes[index] ?? 0])
      : [];
  const pairs = factors.flatMap((factor, index): [Size, number][][] => {
    const twin = factors.slice(index + 1).find(({ value }) => value === factor.value);
    const side = Math.sqrt((wanted * factor.value ** 2) / size.value);
    return twin
      ? [
          [
            [factor, side],
            [twin, side],
          ],
        ]
      : [];
  });
  return [aligned.filter(([factor, value]) => factor.value !== value), ...pairs].filter((group) => group.length > 1);
}

/** Every way to give `size` the wanted value by editing where it, or something it was made from, is written. */
export function waysToSet(size: Size, wanted: number, other: Size, untouchable: ReadonlySet<Size>): Way[] {
  let visits = 0;
  function search(at: Size, value: number, depth: number, isFactor: boolean): Way[] {
    if (!Number.isInteger(value) || value < 1 || untouchable.has(at) || depth > DEEPEST || visits++ > 2000) return [];
    const here: Way[] =
      at.span && at.kind !== "count" ? [{ slots: [{ size: at, wanted: value }], depth, isFactor }] : [];
    const [parent] = at.parents;
    if (parent && (at.kind === "passed" || at.kind === "measured"))
      return [...here, ...search(parent, value, depth + 1, isFactor)];
    const alone = inverted(at, value).flatMap(([operand, needed]) => search(operand, needed, depth + 1, true));
    const groups = (at.kind === "*" ? together(at, value, other) : []).flatMap((group) => {
      const literals = group.map(([factor, needed]) => search(factor, needed, depth + 1, true).at(-1)?.slots[0]);
      const slots = literals.filter(
        (slot, index) => slot && literals.findIndex((each) => each?.size === slot.size) === index,
      );
      return literals.every(Boolean) ? [{ slots: slots as Slot[], depth: depth + 1, isFactor: true }] : [];
    });
    return [...here, ...groups, ...alone];
  }
  return search(size, wanted, 0, false);
}
