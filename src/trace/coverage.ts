/** What a set of comparisons has got to. */
import type { ModelClass, Target } from "../select/plan.ts";
import type { Comparison, Progress } from "./compare.ts";
import { passed, type Site, type Unreached } from "./protocol.ts";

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

export const NO_PROGRESS: Progress = { covered: [], called: [] };

export function progressIn(comparisons: readonly Comparison[]): Progress {
  const runs = comparisons.map(({ head }) => head);
  const callees = runs.flatMap(({ traces }) => traces.filter(passed).flatMap(({ callee }) => callee ?? []));
  return {
    covered: [...new Map(runs.flatMap(({ reached }) => reached).map((site) => [placeKey(site), site])).values()],
    called: [...new Set(callees.map(keyOf))],
  };
}

/** Whether a changed line of a `functions` target has yet to run. */
export function hasOpenLines({ path, spans = [] }: Target, comparisons: readonly Comparison[]): boolean {
  const isInside = (site: Site): boolean =>
    site.path === path && spans.some(([first, last]) => first <= site.line && site.line <= last);
  return comparisons.length === 0 || unreachedIn(comparisons).some(isInside);
}
