import { callsAt, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, only, operandsOf, replace, suffixed } from "../../syntax.ts";

/** Every order of axes in which one axis has moved, or two have changed places. */
function reorderings(rank: number): number[][] {
  const axes = [...Array(rank).keys()];
  const orders = axes.flatMap((from) =>
    axes.flatMap((to) => [axes.toSpliced(from, 1).toSpliced(to, 0, from), axes.with(from, to).with(to, from)]),
  );
  return [...new Map(orders.map((order) => [order.join(), order])).values()];
}

/** Whether `coarse` is `fine` with neighbours merged, and the sizes that both have are left as they are. */
function merges(fine: readonly number[], coarse: readonly number[]): boolean {
  const rest = [...fine];
  return (
    coarse.every((size) => {
      const run = rest.splice(0, 1);
      while (rest.length > 0 && run.reduce((a, b) => a * b) < size) run.push(rest.shift() as number);
      return run.reduce((a, b) => a * b, 1) === size && (run.length === 1 || !fine.includes(size));
    }) && rest.length === 0
  );
}

const moved = (order: readonly number[]): number[] => order.flatMap((axis, place) => (axis === place ? [] : [place]));
const inversions = (order: readonly number[]): number =>
  order.reduce((sum, axis, place) => sum + order.slice(place).filter((later) => later < axis).length, 0);

function reorder(order: readonly number[]): string {
  return moved(order).length === 2 ? `.transpose(${moved(order).join(", ")})` : `.permute(${order.join(", ")})`;
}

/** The order that disturbs the axes least, if there is just one such. */
function simplest(orders: number[][]): number[] | undefined {
  const least = Math.min(...orders.map(inversions));
  return only(orders.filter((order) => inversions(order) === least));
}

/** Moves the axes that a reshape only relabelled. */
export const permuteInstead: Strategy = async (situation) => {
  const { before, after, sites } = faultOf(situation, "reshape") ?? {};
  if (!before || !after) return [];
  const isMerge = before.length >= after.length;
  const [fine, coarse] = isMerge ? [before, after] : [after, before];
  const sizesIn = (order: number[]): number[] => order.map((axis) => fine[axis] as number);
  const order = simplest(reorderings(fine.length).filter((each) => merges(sizesIn(each), coarse)));
  const calls = await callsAt(situation, sites?.[0], /^(view|reshape)$/);
  const alike = calls.filter(({ node }) => [1, after.length].includes(operandsOf(node).rest.length));
  if (!order || moved(order).length === 0) return [];

  const mend = ({ path, node }: (typeof alike)[number], ending: string) => {
    const { tensor, rest } = operandsOf(node);
    const sizes = (rest.length === 1 && rest[0]?.type === "tuple" ? rest[0].children : rest).map(({ text }) => text);
    if (!tensor || (!isMerge && sizes.length !== after.length)) return [];
    const start = suffixed(path, tensor, "").text.replace(/\.contiguous\(\)$/, "");
    const back = order.map((_, axis) => order.indexOf(axis));
    const text = !isMerge
      ? `${tensor.text}.${calleeOf(node)}(${order.map((axis) => sizes[axis]).join(", ")})${reorder(back)}${ending}`
      : `${start}${reorder(order)}${before.length > after.length ? `.reshape(${sizes.join(", ")})` : ending}`;
    return [replace(path, node, text)];
  };
  return alike.flatMap((call) =>
    ["", ".contiguous()"].map((ending) => ({ splices: mend(call, ending), cost: COST.mends + ending.length / 100 })),
  );
};
