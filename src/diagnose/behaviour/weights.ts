/** Finds which of base's weights head holds under other names: renamed, split or fused along their first axis. */
import type { Build } from "../../trace/protocol.ts";
import type { Behaviour } from "../../trace/schema/observations.ts";

type Weight = Behaviour["weights"][number];
type Sources = NonNullable<Build["compared"]>;

export type Matching =
  | { kind: "by-name" }
  /** `isGuess` where rows were regrouped, since they may be laid out otherwise. */
  | { kind: "matched"; sources: Sources; isGuess: boolean }
  | { kind: "unmatched"; why: string };

const rowsOf = ({ shape }: Weight): number => shape[0] ?? 1;
const kindOf = ({ name, shape }: Weight): string => `${shape.slice(1)} ${name.endsWith("bias")}`;

/** Deals base's rows out to head's weights, both in the order of their first use. */
function dealt(gone: readonly Weight[], fresh: readonly Weight[]): Sources | undefined {
  const left = gone.map((weight) => ({ weight, start: 0 }));
  const sources: Sources = {};
  for (const weight of fresh) {
    const parts: Sources[string] = [];
    for (let needed = rowsOf(weight); needed > 0; ) {
      const next = left.find((each) => kindOf(each.weight) === kindOf(weight) && each.start < rowsOf(each.weight));
      if (!next) return undefined;
      const end = Math.min(rowsOf(next.weight), next.start + needed);
      parts.push({ name: next.weight.name, shape: next.weight.shape, start: next.start, end });
      needed -= end - next.start;
      next.start = end;
    }
    sources[weight.name] = parts;
  }
  return left.every(({ weight, start }) => start === rowsOf(weight)) ? sources : undefined;
}

/** Where layers were put in or taken out beside those that were renumbered: the shorter list, found in the longer. */
function paired(gone: readonly Weight[], fresh: readonly Weight[]): Sources | undefined {
  const isGrown = fresh.length > gone.length;
  const [fewer, more] = isGrown ? [gone, [...fresh]] : [fresh, [...gone]];
  const sources: Sources = {};
  for (const weight of fewer) {
    const at = more.findIndex((each) => kindOf(each) === kindOf(weight) && rowsOf(each) === rowsOf(weight));
    const twin = more.splice(0, at + 1).at(-1);
    if (!twin) return undefined;
    const [old, now] = isGrown ? [weight, twin] : [twin, weight];
    sources[now.name] = [{ ...old, start: 0, end: rowsOf(old) }];
  }
  return sources;
}

export function matchWeights({ weights: before }: Behaviour, { weights: after }: Behaviour): Matching {
  const without = (some: Weight[], others: Weight[]): Weight[] => {
    const known = new Set(others.map(({ name, shape }) => `${name} ${shape}`));
    return some.filter(({ name, shape }) => !known.has(`${name} ${shape}`));
  };
  const [gone, fresh] = [without(before, after), without(after, before)];
  if (gone.length === 0 || fresh.length === 0) return { kind: "by-name" };
  // A layer that was put into a sequence, or taken out, renumbers those after it, so names alone may mislead.
  const isInStep = before.map(({ shape }) => shape).join(";") === after.map(({ shape }) => shape).join(";");
  const sources = isInStep ? dealt(before, after) : (dealt(gone, fresh) ?? paired(gone, fresh));
  if (!sources)
    return { kind: "unmatched", why: `its weights cannot be matched with base's, from \`${fresh[0]?.name}\` on` };
  const isRegrouped = (parts: Sources[string]): boolean =>
    parts.length > 1 || parts.some((part) => part.end - part.start < rowsOf(part));
  return { kind: "matched", sources, isGuess: Object.values(sources).some(isRegrouped) };
}

/** Gives base's name for a weight of head's, if it has one. */
export const sourceIn =
  (matching: Matching) =>
  (name: string): string | undefined => {
    const parts = matching.kind === "matched" ? matching.sources[name] : undefined;
    return parts ? (parts.length === 1 ? parts[0]?.name : undefined) : name;
  };

/** A weight that both sides fill with one value, and not the same one. */
export function otherStart(
  before: Behaviour,
  after: Behaviour,
): { name: string; from: number; to: number } | undefined {
  const starts = new Map(before.weights.map(({ name, shape, start }) => [`${name} ${shape}`, start]));
  for (const { name, shape, start: to } of after.weights) {
    const from = starts.get(`${name} ${shape}`);
    if (from !== undefined && to !== undefined && Math.abs(from - to) > 1e-6 * Math.abs(from))
      return { name, from, to };
  }
  return undefined;
}
