/** What a set of comparisons has got to. */
import type { ModelClass } from "../select/plan.ts";
import type { Comparison } from "./compare.ts";
import type { Site, Unreached } from "./protocol.ts";

export const keyOf = ({ path, name }: ModelClass): string => `${path}:${name}`;
export const placeKey = ({ path, line }: Site): string => `${path}:${line}`;

/** The reason of the run that came nearest is last. */
const NEARNESS: Unreached["why"][] = ["not-called", "after-failure", "guard"];

/** Changed lines that no run got to. */
export function unreachedIn(comparisons: readonly Comparison[]): Unreached[] {
  const reached = new Set(comparisons.flatMap(({ head }) => head.reached.map(placeKey)));
  const missed = comparisons.flatMap(({ head }) => head.unreached).filter((site) => !reached.has(placeKey(site)));
  missed.sort((a, b) => NEARNESS.indexOf(a.why) - NEARNESS.indexOf(b.why));
  return [...new Map(missed.map((site) => [placeKey(site), site])).values()];
}
