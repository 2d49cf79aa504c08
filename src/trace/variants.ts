/** The other builds that runs have proposed, in the order in which to try them. */
import type { Target } from "../select/plan.ts";
import type { Comparison } from "./compare.ts";
import { keyOf } from "./coverage.ts";
import { type Build, isFurther, passed, type Run } from "./protocol.ts";

export interface Variant {
  target: Target;
  build: Build;
  /** Whether the change altered what the script feeds its model. */
  isFedAnew: boolean;
  /** The same for two builds that give one setting to the same changed code, of which one is enough. */
  purpose: string;
}

const inputsOf = ({ traces }: Run): string =>
  traces
    .filter((trace) => !isFurther(trace))
    .map(({ inputs }) => inputs[0]?.shape.slice(1))
    .findLast(Boolean)
    ?.join() ?? "";

/** Counted and not timed, so that a busy machine makes the same choice. */
const costOf = ({ head }: Comparison): number =>
  head.traces.reduce((sum, { probed }) => sum + (probed?.profile?.flops ?? 0), 0);

function purposeOf(build: Build, { head }: Comparison, changed: ReadonlySet<string>): string {
  const classes = head.classes.map(keyOf).filter((key) => changed.has(key));
  const hasValues = head.device !== "meta";
  const isShared = build.overrides && !build.options && classes.length > 0;
  return JSON.stringify(isShared ? [build.overrides, classes.sort(), hasValues] : build);
}

export function variantsOf(comparisons: readonly Comparison[], targets: readonly Target[]): Variant[] {
  const changed = new Set(targets.filter((each) => each.kind === "class" && each.changed).map(keyOf));
  // A part that fails alone, with inputs of our making, has been judged in its model.
  const fair = comparisons.filter(({ isOnlyProbed, head }) => !isOnlyProbed || head.traces.every(passed));
  const ordered = fair.toSorted(
    (a, b) => costOf(a) - costOf(b) || targets.indexOf(a.target) - targets.indexOf(b.target),
  );
  return ordered.flatMap((comparison) => {
    const { target, base, head } = comparison;
    const isFedAnew =
      inputsOf(head) !== inputsOf(base ?? head) || head.traces.some(({ failure }) => failure?.phase === "caller");
    return [...head.variants, ...(base?.variants ?? [])]
      .map((build) => ({ ...build, path: target.path }))
      .map((build) => ({ target, build, isFedAnew, purpose: purposeOf(build, comparison, changed) }));
  });
}
