import pLimit from "p-limit";
import type { Target } from "../select/plan.ts";
import { type Deadline, inTime } from "../support/deadline.ts";
import { buildOf, type Comparison, resizingIn } from "./compare.ts";
import { hasOpenLines, keyOf, progressIn, unreachedIn } from "./coverage.ts";
import { HeadStart } from "./head-start.ts";
import { BUILD_KEY, type Build, namesConfigFile, passed } from "./protocol.ts";
import { compareSmallFirst } from "./small-first.ts";
import type { Tracer } from "./tracer.ts";
import { type Variant, variantsOf } from "./variants.ts";

/** Factories differ in their constants, so this many run even when they show no new class or line. */
const FACTORIES_FOR_VARIETY = 5;
/** Enough to show whether a patch fits more than one set of constants. */
const FACTORIES_ONCE_BROKEN = 2;
const MOST_CHANGED_FACTORIES = 16;
const ATTEMPTS_AT_A_CLASS = 3;
const MOST_VARIANTS = 12;
const MOST_EDGES = 3;
const MOST_PARTS = 3;

export interface ScheduleOptions {
  deadline: Deadline;
  everything: boolean;
  onProgress?: (message: string) => void;
  /** Hears of each comparison as it ends, also of those that may turn out not to be needed. */
  onCompared: (comparison: Comparison) => void;
}

/** Runs targets until every affected class and changed line has run, and no more of them than that takes. */
export class Schedule {
  readonly comparisons: Comparison[] = [];
  /** Those that were needed and came after the time budget. */
  readonly late: Target[] = [];
  private readonly settled = new Set<string>();
  private readonly attempts = new Map<string, number>();
  private readonly builds = new Set<string>();
  private readonly probed = new Set<string>();
  private edges = 0;
  private isBroken = false;
  private hasChangedClass = false;
  private factories = 0;
  private variants = 0;
  private parts = 0;

  private readonly headStart: HeadStart;

  constructor(
    private readonly tracer: Tracer,
    private readonly options: ScheduleOptions,
  ) {
    this.headStart = new HeadStart(options.deadline, (target, deadline) =>
      this.compare(target, buildOf(target), deadline, { probe: true, further: true }),
    );
  }

  async run(targets: readonly Target[]): Promise<void> {
    const isEntry = ({ kind, example }: Target): boolean =>
      !example && !["factory", "class", "functions"].includes(kind);
    const isReady = (target: Target): boolean => target.kind === "factory" && !target.needsArguments;
    const isHeld = (target: Target): boolean =>
      targets.some(
        (other) => other.kind === "class" && other !== target && other.reaches.some((c) => keyOf(c) === keyOf(target)),
      );
    const classes = targets.filter(({ kind }) => kind === "class");
    this.hasChangedClass = classes.some(({ changed }) => changed);
    // What one wave ran decides whether the next is needed.
    const waves = [
      [...targets.filter(isEntry), ...spread(targets.filter(isReady))],
      targets.filter((target) => target.kind === "factory" && target.needsArguments),
      classes.filter((target) => !isHeld(target)),
      classes.filter(isHeld),
      targets.filter(({ example }) => example),
      targets.filter(({ kind }) => kind === "functions"),
    ];
    const limit = pLimit(this.tracer.parallelism);
    const [entries = [], , ...own] = waves;
    const ahead = entries.length > 0 && !this.options.everything ? own.flat().filter(({ example }) => !example) : [];
    const hasRun = (target: Target): boolean => this.settled.has(keyOf(target));
    void limit(() => this.headStart.run(ahead, hasRun));
    for (const wave of waves) {
      await Promise.all(
        wave.map((target) => limit(() => (this.isNeeded(target) ? this.attempt(target, buildOf(target)) : undefined))),
      );
      this.headStart.stop((target) => !hasRun(target));
      for (let done = 0; done < this.comparisons.length; ) {
        const variants = variantsOf(this.comparisons.slice(done), targets);
        done = this.comparisons.length;
        const attempt = ({ target, build, ...variant }: Variant) =>
          this.isWorthwhile({ target, build, ...variant }) ? this.attempt(target, build) : undefined;
        await Promise.all(variants.map((variant) => limit(attempt, variant)));
      }
    }
    this.headStart.stop(() => false);
    this.comparisons.sort((a, b) => targets.indexOf(a.target) - targets.indexOf(b.target));
  }

  private isNeeded(target: Target): boolean {
    if (target.kind === "class") return !this.settled.has(keyOf(target)) || this.wantsRealValues(target);
    if (target.kind === "functions") return hasOpenLines(target, this.comparisons);
    if (target.example) return this.addsSomething(target);
    if (target.kind !== "factory") return true;
    const open = target.reaches.map(keyOf).filter((key) => !this.settled.has(key));
    const promising = open.filter((key) => (this.attempts.get(key) ?? 0) < ATTEMPTS_AT_A_CLASS);
    const variety = this.isBroken && !this.options.everything ? FACTORIES_ONCE_BROKEN : FACTORIES_FOR_VARIETY;
    const allowance = target.changed && !this.options.everything ? MOST_CHANGED_FACTORIES : variety;
    const wantsLines =
      !this.isBroken && this.factories < MOST_CHANGED_FACTORIES && unreachedIn(this.comparisons).length > 0;
    const forVariety = target.needsArguments
      ? target.reaches.length === 0 && wantsLines
      : this.factories < allowance || wantsLines;
    if (promising.length === 0 && !forVariety && !(this.comparisons.length === 0 && this.factories === 0)) return false;
    for (const key of open) this.attempts.set(key, (this.attempts.get(key) ?? 0) + 1);
    this.factories++;
    return true;
  }

  /** An example runs for a model that nothing else got to run, or for changed lines that it may reach. */
  private addsSomething({ reaches, changed }: Target): boolean {
    const hasOpenModel = reaches.some((each) => !this.settled.has(keyOf(each)));
    return !this.isBroken && (hasOpenModel || (changed && unreachedIn(this.comparisons).length > 0));
  }

  /** A part of a model that is too large for the probes, or that does not run to its end, may do so alone. */
  private wantsRealValues(target: Target): boolean {
    const withValues = this.comparisons.filter(
      ({ head }) => head.device !== "meta" && head.traces.some((each) => each.key === each.subject && passed(each)),
    );
    const hadThem = withValues.some(({ head }) => head.classes.some((each) => keyOf(each) === keyOf(target)));
    // Where only a function changed, one of the classes that use it will do.
    const isNearest = target.changed || (withValues.length === 0 && !this.hasChangedClass);
    const isWanted = isNearest && !hadThem && !this.isBroken && !this.options.everything;
    return isWanted && this.parts++ < MOST_PARTS;
  }

  private isWorthwhile({ build, isFedAnew, purposes }: Variant): boolean {
    const isKnown = this.builds.has(JSON.stringify(build)) || purposes.every((each) => this.builds.has(each));
    if (isKnown || this.variants >= MOST_VARIANTS) return false;
    const namesFile = Object.values(build.options ?? {}).some(namesConfigFile);
    // A change to a script or its data reaches every model that the script can choose.
    const choosesModel = typeof Object.values(build.options ?? {})[0] === "string" && isFedAnew;
    const isWanted =
      !!build.decisive || ((namesFile || choosesModel) && !build.overrides) || unreachedIn(this.comparisons).length > 0;
    if (build.edge && this.edges++ >= MOST_EDGES) return false;
    this.variants += Number(isWanted);
    for (const purpose of isWanted ? purposes : []) this.builds.add(purpose);
    return isWanted;
  }

  /** Nothing if the deadline cut it off. */
  private async compare(
    target: Target,
    build: Build,
    deadline: Deadline,
    { probe, further }: { probe: boolean; further: boolean },
  ): Promise<Comparison | undefined> {
    this.options.onProgress?.(`tracing ${target.kind === "script" ? target.path : target.name}`);
    // Lines that ran with a size as it was written out have yet to run with another.
    const progress = further ? () => progressIn(build.writtenOut ? [] : this.comparisons) : undefined;
    const comparison = await inTime(compareSmallFirst(this.tracer.until(deadline), target, build, probe, progress));
    if (comparison) this.options.onCompared(comparison);
    return comparison;
  }

  private async attempt(target: Target, build: Build): Promise<void> {
    this.builds.add(JSON.stringify(build));
    const isRepeat =
      target.kind === "factory" &&
      !target.changed &&
      !build.overrides &&
      target.reaches.length > 0 &&
      target.reaches.every((each) => this.probed.has(keyOf(each)));
    const isOnlyProbed = target.kind === "class" && !build.overrides && this.settled.has(keyOf(target));
    const probe = !isRepeat && !build.edge && !build.plain;
    const further = !isOnlyProbed && !build.edge && !build.madeUp && !this.options.everything;
    const comparison =
      (await this.headStart.take(target)) ??
      (await this.compare(target, build, this.options.deadline, { probe, further }));
    if (!comparison) return void this.late.push(target);
    this.comparisons.push(isOnlyProbed ? { ...comparison, isOnlyProbed } : comparison);
    if (isOnlyProbed) return;
    const { base, head } = comparison;
    for (const ran of head.classes) this.settled.add(keyOf(ran));
    // The blocks of a model that has just broken are checked with its repair, where their arguments are known.
    const broke = head.traces.some(({ key, failure, stated, callee }) => {
      if (callee || build.edge || build.madeUp) return false;
      const wasFine = passed(base?.traces.find((each) => each.key === key));
      return failure && failure.phase !== "caller" && (wasFine || (stated && key === BUILD_KEY));
    });
    this.isBroken ||= broke;
    // A script or a test may have picked another size. Only a factory can then tell whether the classes are as they were.
    const mayBeOtherPick =
      ["script", "test"].includes(target.kind) && head.traces.some((each) => resizingIn(comparison, each));
    for (const ran of mayBeOtherPick ? [] : [...head.classes, ...(base?.classes ?? [])]) this.probed.add(keyOf(ran));
    const owners = [...(base?.classes ?? []), ...head.traces.flatMap(({ model }) => model ?? [])];
    for (const model of broke ? owners : []) this.settled.add(keyOf(model));
  }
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
