import pLimit from "p-limit";
import type { ModelClass, Target } from "../select/plan.ts";
import { buildOf, type Comparison, compare, type Progress } from "./compare.ts";
import {
  BUILD_KEY,
  type Build,
  isFurther,
  namesConfigFile,
  passed,
  type Run,
  type Site,
  type Unreached,
} from "./protocol.ts";
import { OutOfTime, type Tracer } from "./tracer.ts";

/** Factories differ in their constants, so this many run even when they show no new class or line. */
const FACTORIES_FOR_VARIETY = 5;
/** Enough to show whether a patch fits more than one set of constants. */
const FACTORIES_ONCE_BROKEN = 2;
const MOST_CHANGED_FACTORIES = 16;
const ATTEMPTS_AT_A_CLASS = 3;
const MOST_VARIANTS = 12;
const MOST_EDGES = 3;
const MOST_PARTS = 3;

export const keyOf = ({ path, name }: ModelClass): string => `${path}:${name}`;
const placeKey = ({ path, line }: Site): string => `${path}:${line}`;

const inputsOf = ({ traces }: Run): string =>
  traces
    .filter((trace) => !isFurther(trace))
    .map(({ inputs }) => inputs[0]?.shape.slice(1))
    .findLast(Boolean)
    ?.join() ?? "";

/** The reason of the run that came nearest is last. */
const NEARNESS: Unreached["why"][] = ["not-called", "after-failure", "guard"];

/** Changed lines that no run got to. */
export function unreachedIn(comparisons: readonly Comparison[]): Unreached[] {
  const reached = new Set(comparisons.flatMap(({ head }) => head.reached.map(placeKey)));
  const missed = comparisons.flatMap(({ head }) => head.unreached).filter((site) => !reached.has(placeKey(site)));
  missed.sort((a, b) => NEARNESS.indexOf(a.why) - NEARNESS.indexOf(b.why));
  return [...new Map(missed.map((site) => [placeKey(site), site])).values()];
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
  private factories = 0;
  private variants = 0;
  private parts = 0;

  constructor(
    private readonly tracer: Tracer,
    private readonly options: { deadline: number; everything: boolean; onProgress?: (message: string) => void },
  ) {}

  async run(targets: readonly Target[]): Promise<void> {
    const isEntry = ({ kind }: Target): boolean => kind !== "factory" && kind !== "class" && kind !== "functions";
    const isReady = (target: Target): boolean => target.kind === "factory" && !target.needsArguments;
    const isHeld = (target: Target): boolean =>
      targets.some(
        (other) => other.kind === "class" && other !== target && other.reaches.some((c) => keyOf(c) === keyOf(target)),
      );
    const classes = targets.filter(({ kind }) => kind === "class");
    // What one wave ran decides whether the next is needed.
    const waves = [
      [...targets.filter(isEntry), ...spread(targets.filter(isReady))],
      targets.filter((target) => target.kind === "factory" && target.needsArguments),
      classes.filter((target) => !isHeld(target)),
      classes.filter(isHeld),
      targets.filter(({ kind }) => kind === "functions"),
    ];
    const limit = pLimit(this.tracer.parallelism);
    for (const wave of waves) {
      await Promise.all(
        wave.map((target) => limit(() => (this.isNeeded(target) ? this.attempt(target, buildOf(target)) : undefined))),
      );
      for (let done = 0; done < this.comparisons.length; ) {
        const fresh = this.comparisons.slice(done).filter(({ isOnlyProbed }) => !isOnlyProbed);
        done = this.comparisons.length;
        const variants = fresh.flatMap(({ target, base, head }) =>
          [...head.variants, ...(base?.variants ?? [])].map((build) => ({
            target,
            isFedAnew:
              inputsOf(head) !== inputsOf(base ?? head) ||
              head.traces.some(({ failure }) => failure?.phase === "caller"),
            build: { ...build, path: target.path },
          })),
        );
        await Promise.all(
          variants.map(({ target, build, isFedAnew }) =>
            limit(() => (this.isWorthwhile(build, isFedAnew) ? this.attempt(target, build) : undefined)),
          ),
        );
      }
    }
    this.comparisons.sort((a, b) => targets.indexOf(a.target) - targets.indexOf(b.target));
  }

  private isNeeded(target: Target): boolean {
    if (target.kind === "class") return !this.settled.has(keyOf(target)) || this.wantsRealValues(target);
    if (target.kind === "functions") return this.hasOpenLines(target);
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

  private hasOpenLines({ path, spans = [] }: Target): boolean {
    const isInside = (site: Site): boolean =>
      site.path === path && spans.some(([first, last]) => first <= site.line && site.line <= last);
    return this.comparisons.length === 0 || unreachedIn(this.comparisons).some(isInside);
  }

  private progress(): Progress {
    const runs = this.comparisons.map(({ head }) => head);
    const callees = runs.flatMap(({ traces }) => traces.filter(passed).flatMap(({ callee }) => callee ?? []));
    return {
      covered: [...new Map(runs.flatMap(({ reached }) => reached).map((site) => [placeKey(site), site])).values()],
      called: [...new Set(callees.map(keyOf))],
    };
  }

  /** A changed part of a model that is too large for the probes may be small enough alone. */
  private wantsRealValues(target: Target): boolean {
    const hadThem = this.comparisons.some(
      ({ head }) => head.device !== "meta" && head.classes.some((each) => keyOf(each) === keyOf(target)),
    );
    const isWanted = target.changed && !hadThem && !this.isBroken && !this.options.everything;
    return isWanted && this.parts++ < MOST_PARTS;
  }

  private isWorthwhile(build: Build, isFedAnew: boolean): boolean {
    if (this.builds.has(JSON.stringify(build)) || this.variants >= MOST_VARIANTS) return false;
    const namesFile = Object.values(build.options ?? {}).some(namesConfigFile);
    // A change to a script or its data reaches every model that the script can choose.
    const choosesModel = typeof Object.values(build.options ?? {})[0] === "string" && isFedAnew;
    const isWanted =
      !!build.decisive || ((namesFile || choosesModel) && !build.overrides) || unreachedIn(this.comparisons).length > 0;
    if (build.edge && this.edges++ >= MOST_EDGES) return false;
    this.variants += Number(isWanted);
    return isWanted;
  }

  private async attempt(target: Target, build: Build): Promise<void> {
    this.builds.add(JSON.stringify(build));
    if (Date.now() > this.options.deadline && this.comparisons.length > 0) {
      this.late.push(target);
      return;
    }
    this.options.onProgress?.(`tracing ${target.kind === "script" ? target.path : target.name}`);
    const isRepeat =
      target.kind === "factory" &&
      !target.changed &&
      !build.overrides &&
      target.reaches.length > 0 &&
      target.reaches.every((each) => this.probed.has(keyOf(each)));
    const isOnlyProbed = target.kind === "class" && !build.overrides && this.settled.has(keyOf(target));
    const probe = !isRepeat && !build.edge && !build.plain;
    const progress = isOnlyProbed || build.edge || this.options.everything ? undefined : () => this.progress();
    const comparison = await compare(this.tracer, target, build, probe, progress).catch((error) => {
      if (!(error instanceof OutOfTime)) throw error;
      this.late.push(target);
    });
    if (!comparison) return;
    this.comparisons.push({ ...comparison, isOnlyProbed });
    if (isOnlyProbed) return;
    const { base, head } = comparison;
    for (const ran of head.classes) this.settled.add(keyOf(ran));
    // The blocks of a model that has just broken are checked with its repair, where their arguments are known.
    const broke = head.traces.some(({ key, failure, stated, callee }) => {
      if (callee || build.edge) return false;
      const wasFine = passed(base?.traces.find((each) => each.key === key));
      return failure && failure.phase !== "caller" && (wasFine || (stated && key === BUILD_KEY));
    });
    this.isBroken ||= broke;
    for (const ran of [...head.classes, ...(base?.classes ?? [])]) this.probed.add(keyOf(ran));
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
