import type { Case, Problem } from "../diagnose/problem.ts";
import { advance } from "../diagnose/progress.ts";
import { ancestry, type Mismatch, mismatchOf } from "../diagnose/sizes.ts";
import { debug } from "../support/debug.ts";
import { type Trace, traceOf } from "../trace/protocol.ts";
import { type Candidate, candidatesFor } from "./candidates.ts";
import { Draft } from "./draft.ts";
import { Situation } from "./situation.ts";
import type { Strategy } from "./strategy.ts";
import type { Verifier } from "./verify.ts";

const MOST_RUNS = 70;
const MOST_STEPS = 14;
/** After a wrong first edit, every one of these is a wasted run. */
const MOST_LATER_CANDIDATES = 5;
/** Once a guess has worked, this many more of its tier may still beat it. */
const MOST_RIVALS = 4;

/** A failure that was met on the way, and the edits that were in place then. */
export interface Stage {
  problem: Problem;
  trace: Trace;
  draft: Draft;
  /** The candidates that made them, in order. */
  steps: Candidate[];
}

export interface Repair {
  draft: Draft;
  steps: Candidate[];
  verifiedBy: string;
  stages: Stage[];
  likeBase: number;
}

/** Tries the likeliest edit first, and goes on from any that gets the model further. */
export class RuleSearch {
  private runs = 0;
  private readonly tried = new Set<string>();

  constructor(
    private readonly facts: Case,
    private readonly verifier: Verifier,
    private readonly deadline: number,
    /** By default, all. */
    private readonly strategies?: readonly Strategy[],
  ) {}

  repair(problem: Problem): Promise<Repair | undefined> {
    return this.from([{ problem, trace: problem.head, draft: new Draft(this.facts.change.head), steps: [] }]);
  }

  private async from(stages: Stage[]): Promise<Repair | undefined> {
    const { problem, trace, draft } = stages.at(-1) as Stage;
    const all = candidatesFor(await Situation.of(problem, trace, draft, this.facts.changes), this.strategies);
    const candidates = stages.length === 1 ? all : all.slice(0, MOST_LATER_CANDIDATES);
    // Among guesses, only equal outputs can single one out, and those need equal weights.
    const isComparable = !!problem.comparison.base?.traces.some(({ digest }) => digest.length > 0);
    let guesses = 0;
    let best: { repair: Repair; candidate: Candidate } | undefined;
    for (const candidate of candidates) {
      const isRival = candidate.strategy.isGuess && candidate.tier === best?.candidate.tier;
      if (best && (!isRival || guesses++ >= MOST_RIVALS)) continue;
      const repair = await this.follow(stages, candidate);
      if (repair && (!best || repair.likeBase > best.repair.likeBase)) best = { repair, candidate };
      if (best && (!best.candidate.strategy.isGuess || best.repair.likeBase > 0 || !isComparable)) break;
    }
    return best?.repair;
  }

  private async follow(stages: Stage[], candidate: Candidate): Promise<Repair | undefined> {
    const { splices, strategy, isConsumer } = candidate;
    const stage = stages.at(-1) as Stage;
    const draft = await stage.draft.with(splices);
    const key = JSON.stringify([...(draft?.patch ?? [])].sort());
    if (!draft || this.tried.has(key) || this.runs >= MOST_RUNS || Date.now() > this.deadline) return undefined;
    this.tried.add(key);
    this.runs++;
    debug(`trying ${strategy.id}, at step ${stages.length}: ${splices.map(({ text }) => text).join(" | ")}`);
    const { run, wrong } = await this.verifier.attempt(draft.patch, stage.problem);
    if (isConsumer && resizesEarlierLayers(stage.trace, traceOf(run, stage.trace.key))) return undefined;
    if (wrong) debug(`still wrong: ${wrong.key}: ${wrong.failure?.message ?? wrong.skipped?.reason}`);
    const steps = [...stage.steps, candidate];
    let next = { problem: stage.problem, trace: wrong };
    if (!next.trace) {
      const result = await this.verifier.verify(draft.patch);
      if (result.outcome === "verified") return { ...result, draft, steps, stages };
      debug(result.outcome === "rejected" ? `rejected: ${result.reason}` : `unfinished: ${result.trace.key}`);
      // An edit that mends one model by breaking the one before it goes round in circles.
      if (result.outcome === "rejected" || stages.some(({ problem }) => problem === result.problem)) return undefined;
      next = result;
    } else if (!goesOn(stage.trace, next.trace, !!strategy.isGuess)) {
      return undefined;
    }
    return next.trace && stages.length < MOST_STEPS
      ? this.from([...stages, { ...next, trace: next.trace, draft, steps }])
      : undefined;
  }
}

function resizesEarlierLayers(before: Trace, after: Trace | undefined): boolean {
  return before.steps.some(({ parameters, output }, index) => {
    const now = after?.steps[index]?.output;
    return parameters && now && now.shape.join() !== output?.shape.join();
  });
}

/** Two other sizes, or the same two in a twin operand, such as an LSTM's second state. */
function isOtherMismatch(old: Mismatch, now: Mismatch): boolean {
  const differing = (["actual", "expected"] as const).filter((side) => old[side].value !== now[side].value).length;
  const [was, is] = [old, now].map(({ actual }) => ancestry(actual).find(({ span }) => span)?.span);
  return differing === 2 || (differing === 0 && !!was && !!is && (is.line - was.line || is.column - was.column) > 0);
}

function goesOn(before: Trace, after: Trace, isGuess: boolean): boolean {
  const gain = advance(before, after);
  // A wrong axis followed by layers resized to fit it would run, and compute nonsense.
  if (isGuess) return gain > 0 && after.steps.length > before.steps.length + 2 && !after.failure?.mismatch;
  const [old, now] = [mismatchOf(before), mismatchOf(after)];
  const isOtherPair = !resizesEarlierLayers(before, after) && !!old && !!now && isOtherMismatch(old, now);
  return (
    gain > 0 ||
    (gain === 0 && isOtherPair) ||
    (gain === 0 && !!before.failure && !after.failure) ||
    (!before.failure && !!now)
  );
}
