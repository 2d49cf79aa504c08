import type { Target } from "../select/plan.ts";
import { type Deadline, inTime } from "../support/deadline.ts";
import { buildOf, type Comparison } from "./compare.ts";
import { keyOf } from "./coverage.ts";
import { HeadStart } from "./head-start.ts";
import { type Job, Needs } from "./needs.ts";
import { compareSmallFirst } from "./small-first.ts";
import type { Tracer } from "./tracer.ts";
import { variantsOf } from "./variants.ts";

export interface ScheduleOptions {
  deadline: Deadline;
  everything: boolean;
  onProgress?: (message: string) => void;
  /** Hears of each comparison as it ends, also of those that may turn out not to be needed. */
  onCompared: (comparison: Comparison) => void;
}

type Choice = (needs: Needs) => Job | undefined;

interface Started {
  result: Promise<Comparison | undefined>;
  deadline: Deadline;
  /** Set once it has ended. */
  ended?: { comparison?: Comparison };
}

/**
 * Runs targets until every affected class and changed line has run, and no more of them than that takes.
 *
 * Jobs are chosen and recorded in the plan's order, as if they ran one after another. Spare cores run those that will
 * probably come next, and a wrong guess is thrown away. So no result depends on the cores, or on which job ends first.
 */
export class Schedule {
  private readonly needs: Needs;
  private readonly headStart: HeadStart;

  constructor(
    private readonly tracer: Tracer,
    private readonly targets: readonly Target[],
    private readonly options: ScheduleOptions,
  ) {
    const hasChangedClass = targets.some(({ kind, changed }) => kind === "class" && changed);
    this.needs = new Needs(options.everything, hasChangedClass);
    this.headStart = new HeadStart(options.deadline, (target, deadline) =>
      this.compare({ target, build: buildOf(target), probe: true }, deadline),
    );
  }

  async run(): Promise<{ comparisons: Comparison[]; late: Target[] }> {
    const { needs, targets, headStart } = this;
    const waves = wavesOf(targets);
    const [entries = [], , ...own] = waves;
    if (entries.length > 0 && !this.options.everything)
      headStart.start(own.flat().filter(({ example, changed }) => changed && !example));
    for (const wave of waves) {
      await this.round(wave.map((target) => (known) => known.ofTarget(target)));
      headStart.stop((target) => !needs.hasRun(target));
      for (let done = 0; done < needs.comparisons.length; ) {
        const variants = variantsOf(needs.comparisons.slice(done), targets);
        done = needs.comparisons.length;
        await this.round(variants.map((variant) => (known) => known.ofVariant(variant)));
      }
    }
    headStart.stop(() => false);
    const comparisons = needs.comparisons.toSorted((a, b) => targets.indexOf(a.target) - targets.indexOf(b.target));
    return { comparisons, late: needs.late };
  }

  private async round(choices: readonly Choice[]): Promise<void> {
    if (choices.length === 0) return;
    const { needs, headStart } = this;
    const started = new Map<string, Started>();
    const freeCores = (): number => this.tracer.parallelism - Number(!!headStart.running);
    const start = (at: number, job: Job): Started => {
      const key = `${at} ${job.probe}`;
      const run = started.get(key) ?? this.start(job);
      started.set(key, run);
      return run;
    };
    const guessesAfter = (at: number): Started[] => {
      if (this.options.deadline.hasPassed) return [];
      const [guess, running]: [Needs, Started[]] = [needs.copy(), []];
      for (let next = at + 1; next < choices.length && running.length + 1 < freeCores(); next++) {
        const job = choices[next]?.(guess);
        const run = job && start(next, job);
        if (job && run?.ended) guess.record(job, run.ended.comparison);
        else if (run) running.push(run);
      }
      return running;
    };
    const endAllBut = (wanted: readonly Started[]): void => {
      for (const [key, run] of started) {
        if (run.ended || wanted.includes(run)) continue;
        run.deadline.bringForward(0);
        started.delete(key);
      }
    };

    needs.startRound();
    for (const [at, choose] of choices.entries()) {
      const job = choose(needs);
      if (!job) continue;
      if (freeCores() === 0) await headStart.running;
      const own = start(at, job);
      while (!own.ended) {
        const wanted = [own, ...guessesAfter(at)];
        endAllBut(wanted);
        await Promise.race([...wanted.map(({ result }) => result), ...(headStart.running ? [headStart.running] : [])]);
      }
      needs.record(job, own.ended.comparison);
    }
    endAllBut([]);
  }

  private start(job: Job): Started {
    const deadline = this.options.deadline.copy();
    const isAsPlanned = JSON.stringify(job.build) === JSON.stringify(buildOf(job.target));
    const result = (isAsPlanned && this.headStart.resultOf(job.target, deadline)) || this.compare(job, deadline);
    const run: Started = { deadline, result };
    // An error is thrown where the result is awaited.
    result.then((comparison) => Object.assign(run, { ended: { comparison } })).catch(() => {});
    return run;
  }

  /** Nothing if the deadline cut it off. */
  private async compare(
    { target, build, probe }: Pick<Job, "target" | "build" | "probe">,
    deadline: Deadline,
  ): Promise<Comparison | undefined> {
    this.options.onProgress?.(`tracing ${target.kind === "script" ? target.path : target.name}`);
    const comparison = await inTime(compareSmallFirst(this.tracer.until(deadline), target, build, probe));
    if (comparison) this.options.onCompared(comparison);
    return comparison;
  }
}

/** What one wave ran decides whether the next is needed. */
function wavesOf(targets: readonly Target[]): Target[][] {
  const isEntry = ({ kind, example }: Target): boolean => !example && !["factory", "class"].includes(kind);
  const isReady = (target: Target): boolean => target.kind === "factory" && !target.needsArguments;
  const classes = targets.filter(({ kind }) => kind === "class");
  const held = new Set(classes.flatMap((other) => other.reaches.map(keyOf).filter((key) => key !== keyOf(other))));
  const isHeld = (target: Target): boolean => held.has(keyOf(target));
  return [
    [...targets.filter(isEntry), ...spread(targets.filter(isReady))],
    targets.filter((target) => target.kind === "factory" && target.needsArguments),
    classes.filter((target) => !isHeld(target)),
    classes.filter(isHeld),
    targets.filter(({ example }) => example),
  ];
}

/** The changed ones, then one from each file in turn. */
function spread(targets: readonly Target[]): Target[] {
  const seen = new Map<string, number>();
  const turns = targets.map((target) => {
    seen.set(target.path, (seen.get(target.path) ?? 0) + 1);
    return { target, turn: seen.get(target.path) ?? 0 };
  });
  return turns
    .sort((a, b) => Number(b.target.changed) - Number(a.target.changed) || a.turn - b.turn)
    .map(({ target }) => target);
}
