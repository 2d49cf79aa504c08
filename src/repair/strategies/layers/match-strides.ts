/** Makes two branches, or an output and its target, shrink or grow by the same factor. */
import { lineAt, type PlainNode } from "../../../python/plain-tree.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../../strategy.ts";
import { unequalSides } from "./joins.ts";
import { ENLARGES, Sliding } from "./sliding.ts";
import { lastCall, removedArgument, rewrote } from "./syntax.ts";

const MOST_LAYERS = 12;
const scopeOf = (node: PlainNode): PlainNode | undefined => node.above("function_definition");
const isStrided = ({ sides: [from, to], scale }: Sliding): boolean => scale !== 1 && from > 1.7 * to;

/** The latest use of each layer that is written, in the order in which they ran. */
async function latestLayers(situation: Situation): Promise<Sliding[]> {
  const layers = new Map<PlainNode, Sliding>();
  for (const step of lastCall(situation).toReversed()) {
    const layer = layers.size < MOST_LAYERS ? await Sliding.of(situation, step) : undefined;
    if (layer && !layers.has(layer.call)) layers.set(layer.call, layer);
  }
  return [...layers.values()].reverse();
}

function lineOf({ changes }: Situation, { path, call }: Sliding) {
  return changes.at({ path, line: lineAt(call.source, call.start) });
}

/** Whether the change chose the factor of a layer that was there before. */
function isScaleMeant(situation: Situation, layer: Sliding): boolean {
  const [line, given] = [lineOf(situation, layer), layer.get(layer.scaleName)];
  if (!given || line?.old === undefined || !line.old.includes(layer.kind)) return false;
  const column = given.start - given.source.lastIndexOf("\n", given.start) - 1;
  const span = { ...line, endLine: line.line, column, endColumn: column + given.text.length };
  return situation.changes.within(span).length > 0;
}

/** One branch strides and the other does not, or strides twice. */
function amongBranches(situation: Situation, layers: Sliding[], small: number, large: number): Candidate[] {
  const shrinks = layers.findLast((each) => isStrided(each) && each.sides[1] === small);
  if (!shrinks) return [];
  const siblings = layers.filter(
    (each) => each.kind.includes("Conv") && each !== shrinks && scopeOf(each.call) === scopeOf(shrinks.call),
  );
  const stride = shrinks.get(shrinks.scaleName)?.text ?? "2";
  const isShortcut = (each: Sliding): number => Number(/^\(?1\b/.test(each.get("kernel_size")?.text ?? ""));
  const follows = siblings
    .filter((each) => !isStrided(each) && each.sides[1] === large && !ENLARGES.test(each.kind))
    .sort((a, b) => isShortcut(b) - isShortcut(a))
    .slice(0, 2)
    .map((each, rank) => ({ splices: [each.set("strides", stride)], cost: COST.mends - 3 + rank / 10 }));
  const isSecond = siblings.some((each) => isStrided(each) && each.sides[1] === large);
  const given = isSecond && lineOf(situation, shrinks) ? shrinks.get("strides") : undefined;
  const once = given && removedArgument(shrinks.path, given);
  const alone = given && shrinks.kind.includes("Conv") ? [once ?? shrinks.set("strides", "1")] : [];
  return [...follows, ...alone.map((splice) => ({ splices: [splice], cost: COST.mends - 4 }))];
}

/** The latest layer that enlarges has to arrive at the other side's size. */
function byEnlarging(situation: Situation, layers: Sliding[], small: number, large: number): Candidate[] {
  const layer = layers.findLast(({ kind, sides }) => ENLARGES.test(kind) && [small, large].includes(sides[1]));
  if (!layer || isScaleMeant(situation, layer)) return [];
  const chosen = layers.findLast((each) => ENLARGES.test(each.kind) && lineOf(situation, each)) ?? layer;
  const scale = chosen.scale * (layer.sides[1] === small ? Math.round(large / small) : 1 / Math.round(large / small));
  const isIdle = scale === 1 && chosen.scaleName === "size";
  if (!Number.isInteger(scale) || isIdle || isScaleMeant(situation, chosen)) return [];
  const text = chosen.spelled(scale);
  // A kernel smaller than its stride would leave gaps.
  const tiles = scale > chosen.scale && chosen.get("kernel_size")?.text === chosen.get("strides")?.text;
  const kernel = tiles && chosen.get("kernel_size") ? [chosen.set("kernel_size", text)] : [];
  return [{ splices: [chosen.set(chosen.scaleName, text), ...kernel], cost: COST.mends - 5 }];
}

/** Flax's pools move by one unless they are told otherwise. */
function stridingPools(situation: Situation, layers: Sliding[]): Candidate[] {
  return layers.flatMap((layer) => {
    const window = layer.kind.endsWith("_pool") && !layer.get("strides") ? layer.get("window_shape") : undefined;
    return window && rewrote(situation, layer.path, layer.call, /\w/)
      ? [{ splices: [layer.set("strides", window.text)], cost: COST.carries - 1.5 }]
      : [];
  });
}

export const matchStrides: Strategy = async (situation) => {
  if (situation.problem.observation) return [];
  const layers = await latestLayers(situation);
  const [small = 1, large = 1] = unequalSides(situation) ?? [];
  const byFactor = large < 1.7 * small ? [] : [amongBranches, byEnlarging];
  return [...stridingPools(situation, layers), ...byFactor.flatMap((each) => each(situation, layers, small, large))];
};
