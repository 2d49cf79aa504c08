import type { Target } from "../select/plan.ts";
import type { Deadline } from "../support/deadline.ts";
import type { Comparison } from "./compare.ts";
import { keyOf } from "./coverage.ts";

type Compare = (target: Target, deadline: Deadline) => Promise<Comparison | undefined>;

/**
 * Runs the changed definitions alone, beside the scripts and tests. Those are the better evidence, so a result is
 * only kept in hand: it counts if they do not run the definition, or not in time.
 */
export class HeadStart {
  private readonly started = new Map<Target, { result: Promise<Comparison | undefined>; deadline: Deadline }>();
  private isStopped = false;

  constructor(
    private readonly deadline: Deadline,
    private readonly compare: Compare,
  ) {}

  /** One after another, since running a class also runs those that it holds. */
  async run(targets: readonly Target[], hasRun: (target: Target) => boolean): Promise<void> {
    const ran = new Set<string>();
    for (const target of targets.filter(({ changed }) => changed)) {
      if (this.isStopped || hasRun(target) || ran.has(keyOf(target))) continue;
      const deadline = this.deadline.copy();
      const result = this.compare(target, deadline);
      this.started.set(target, { result, deadline });
      // Whoever takes the result hears of its error.
      const comparison = await result.catch(() => undefined);
      for (const each of comparison?.head.classes ?? []) ran.add(keyOf(each));
    }
  }

  /** Starts no more, and ends what is under way unless it is still wanted. */
  stop(isWanted: (target: Target) => boolean): void {
    this.isStopped = true;
    for (const [target, { deadline }] of this.started) if (!isWanted(target)) deadline.bringForward(0);
  }

  take(target: Target): Promise<Comparison | undefined> | undefined {
    const result = this.started.get(target)?.result;
    this.started.delete(target);
    return result;
  }
}
