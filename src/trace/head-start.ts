import type { Target } from "../select/plan.ts";
import type { Deadline } from "../support/deadline.ts";
import type { Comparison } from "./compare.ts";
import { keyOf } from "./coverage.ts";

type Result = Promise<Comparison | undefined>;

/**
 * Runs the changed definitions alone, beside the scripts and tests. Those are the better evidence, so a result is
 * only kept in hand: it counts if they do not run the definition, or not in time.
 */
export class HeadStart {
  /** Set while it takes a core. */
  running?: Promise<void>;
  private targets: readonly Target[] = [];
  private readonly started = new Map<Target, { result: Result; deadline: Deadline }>();
  private isStopped = false;

  constructor(
    private readonly deadline: Deadline,
    private readonly compare: (target: Target, deadline: Deadline) => Result,
  ) {}

  start(targets: readonly Target[]): void {
    this.targets = targets;
    this.running = this.runEach().finally(() => {
      this.running = undefined;
    });
  }

  /** One after another, since running a class also runs those that it holds. */
  private async runEach(): Promise<void> {
    const ran = new Set<string>();
    for (const target of this.targets) {
      if (this.isStopped || ran.has(keyOf(target))) continue;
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

  /** Of one of its targets. One that it did not get to is now run in the same way, so how far it got changes nothing. */
  resultOf(target: Target, deadline: Deadline): Result | undefined {
    if (!this.targets.includes(target)) return undefined;
    return Promise.resolve(this.started.get(target)?.result).then((early) => early ?? this.compare(target, deadline));
  }
}
