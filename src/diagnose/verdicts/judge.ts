import type { Severity } from "../finding/finding.ts";
import { splitLines } from "../source/hunks.ts";
import type { Comparison } from "../trace/compare.ts";
import {
  BUILD_KEY,
  type Failure,
  isOneSample,
  namesConfigFile,
  passed,
  type Run,
  type Trace,
  traceOf,
} from "../trace/protocol.ts";
import type { Case, Judgement } from "./case.ts";
import { failsTheSameWay, losesBatch, outputsText, provesABug, restsOnOurParts } from "./evidence.ts";
import { refusesOurInputs } from "./made-up-inputs.ts";
import { silentProblems } from "./observations.ts";
import type { Problem } from "./problem.ts";
import { withFullBatches, withOtherGuesses } from "./second-look.ts";
import { dependsOn, mismatchOf } from "./sizes.ts";

const ABOUT_SHAPES = /size|shape|dimension|channels|broadcast|permute|dim\b|\b\dD\b/i;

/** What can be held against one side of a comparison. It runs the model again where the first runs leave doubt. */
class Judge {
  private explained?: Promise<Run>;

  constructor(
    private readonly facts: Case,
    private readonly comparison: Comparison,
  ) {}

  async judge(): Promise<Judgement> {
    const { comparison } = this;
    if (comparison.isOnlyProbed) return { comparison, problems: this.silentProblems };
    const problems: Problem[] = [];
    const decided = new Set<string>();
    for (const trace of comparison.head.traces) {
      const subject = comparison.head.calls.find(({ key }) => key === trace.key)?.subject ?? BUILD_KEY;
      if (decided.has(subject)) continue;
      const verdict = await this.verdictOn(trace);
      if (verdict && "problems" in verdict) return verdict;
      if (verdict) problems.push(verdict);
      if (verdict?.severity === "error" && subject === BUILD_KEY) break;
      if (verdict || (trace.key === subject && !passed(trace))) decided.add(subject);
    }
    const isBroken = problems.some(({ severity }) => severity === "error");
    return {
      comparison,
      problems: isBroken
        ? problems.filter(({ severity }) => severity === "error")
        : [...problems, ...this.silentProblems],
    };
  }

  private async verdictOn(trace: Trace): Promise<Problem | Judgement | undefined> {
    const base = traceOf(this.comparison.base, trace.key);
    if (trace.skipped !== undefined) {
      const ranBefore =
        passed(base) && this.comparison.base?.calls.some(({ key }) => passed(traceOf(this.comparison.base, key)));
      const isNews = ranBefore && ["lacking", "stopped"].includes(trace.skipped.kind);
      return isNews && !this.isVariant ? this.problem("model-skipped", "warning", trace) : undefined;
    }
    if (trace.failure) return this.verdictOnFailure(await this.explain(trace), trace.failure, base);
    const second = traceOf(this.comparison.base, `${trace.key} in eval mode`);
    if (losesBatch(base, trace) && (!passed(second) || second?.outputs[0]?.shape[0] === second?.inputs[0]?.shape[0])) {
      return this.problem("batch-axis-lost", isOneSample(trace) ? "warning" : "error", await this.explain(trace));
    }
    const isMain = this.comparison.head.calls.some(({ key, subject }) => key === trace.key && key === subject);
    const isReshaped = isMain && base && passed(base) && outputsText(base) !== outputsText(trace);
    return isReshaped && !this.isVariant ? this.problem("output-changed", "note", trace) : undefined;
  }

  private async verdictOnFailure(
    head: Trace,
    failure: Failure,
    base?: Trace,
  ): Promise<Problem | Judgement | undefined> {
    const mismatch = mismatchOf(head);
    const rule = mismatch || (failure.step && ABOUT_SHAPES.test(failure.message)) ? "shape-mismatch" : "runtime-error";
    const source = await this.sourceOf(failure);
    const isDeliberate = /^\s*(raise|assert)\b/.test(source) || failure.type === "NotImplementedError";
    // A class that cannot be built from its defaults alone may never be built that way.
    const isStated =
      head.stated &&
      this.comparison.target.kind !== "class" &&
      !(isDeliberate && !mismatch && this.comparison.target.kind === "factory");
    const isProven =
      provesABug(head, mismatch) && (failure.type === "NameError" || !restsOnOurParts(this.comparison.head.build));

    if (failure.phase === "caller" && !this.blamesCaller(head, base, source)) return undefined;
    if (failsTheSameWay(base?.failure, failure))
      return isStated || isProven ? this.problem(rule, "note", head) : undefined;
    // We flipped a switch, and the code may rightly refuse the combination or want another input with it.
    if (this.isVariant && !mismatch && (isDeliberate || /None|Absent|required|missing/.test(failure.message)))
      return undefined;
    const fairer = await withFullBatches(this.facts, this.comparison, head);
    if (fairer) return fairer;
    if (isStated || isProven || (!base && this.refusesDeclaredImages(head))) return this.problem(rule, "error", head);
    // It has just passed with several samples.
    if (isOneSample(head))
      return isDeliberate || (base && !passed(base)) ? undefined : this.problem(rule, base ? "error" : "warning", head);
    if (!passed(base)) return undefined;
    const retried = await withOtherGuesses(this.facts, this.comparison, head);
    if (retried) return retried;
    const isOurs = !mismatch && (await refusesOurInputs(this.facts, this.comparison, head, isDeliberate));
    return isOurs ? undefined : this.problem(rule, "error", head);
  }

  /** A script's own failure counts where it is in a tensor operation, or follows from an output that changed. */
  private blamesCaller(head: Trace, base: Trace | undefined, source: string): boolean {
    const { failure } = head;
    if (!base) return head.stated && !!failure?.step && !!failure.mismatch;
    if (!passed(base)) return false;
    const { base: before, head: after } = this.comparison;
    const outputsChanged = after.calls.some(({ key }) => {
      const [old, now] = [traceOf(before, key), traceOf(after, key)];
      return old && now && outputsText(old) !== outputsText(now);
    });
    if (failure?.type === "AssertionError") return outputsChanged && /shape|size|len\(|dim/.test(source);
    return !!failure?.step || outputsChanged || failure?.type === "NameError";
  }

  /** A new model that fails on the size of image that its script declares. */
  private refusesDeclaredImages(head: Trace): boolean {
    const mismatch = mismatchOf(head);
    const isDeclared = this.comparison.head.calls.some(
      ({ key, declared, varied }) => key === head.key && !varied && declared?.length,
    );
    const isOurs =
      !mismatch ||
      !dependsOn(mismatch.actual, "input") ||
      [mismatch.expected, mismatch.actual].some((size) => dependsOn(size, "guess"));
    return isDeclared && !isOurs && head.inputs.length === 1 && head.inputs[0]?.shape.length === 4;
  }

  /** A new model does not answer for a fault in old code that it only calls. */
  private get silentProblems(): Problem[] {
    const { change, changes } = this.facts;
    return silentProblems(this.comparison).filter(({ base, observation }) => {
      const isInOldCode = observation?.rule === "axes-scrambled" && !observation.sites.some((site) => changes.at(site));
      return base || change.everything || !isInOldCode;
    });
  }

  private get isVariant(): boolean {
    const { overrides, options = {} } = this.comparison.build;
    return !!overrides || !Object.values(options).every(namesConfigFile);
  }

  /** The same trace with the origins of its sizes, unless following them changed how it ends. */
  private async explain(trace: Trace): Promise<Trace> {
    const { build, calls } = this.comparison.head;
    this.explained ??= this.facts.tracer.run("head", { build, calls, explain: true });
    const again = traceOf(await this.explained, trace.key);
    const isSame = again && (trace.failure ? again.failure?.type === trace.failure.type : passed(again));
    return isSame ? { ...again, stated: trace.stated } : trace;
  }

  private async sourceOf({ frames }: Failure): Promise<string> {
    const site = frames.at(-1);
    return (site && splitLines((await this.facts.change.head.text(site.path)) ?? "")[site.line - 1]) ?? "";
  }

  private problem(rule: Problem["rule"], severity: Severity, head: Trace): Problem {
    return { rule, severity, comparison: this.comparison, head, base: traceOf(this.comparison.base, head.key) };
  }
}

export function judge(facts: Case, comparison: Comparison): Promise<Judgement> {
  return new Judge(facts, comparison).judge();
}
