/** A witness that crashed is run again under the framework's tracing, for its shapes and for the repair strategies. */
import { Suspects } from "../diagnose/cause.ts";
import { describe } from "../diagnose/describe.ts";
import type { Case, Problem } from "../diagnose/problem.ts";
import { dependsOn, mismatchOf, sidesOf } from "../diagnose/sizes.ts";
import type { Finding } from "../finding/finding.ts";
import { Bystanders } from "../repair/bystanders.ts";
import { RuleSearch } from "../repair/search.ts";
import type { Strategy } from "../repair/strategy.ts";
import { Verifier } from "../repair/verify.ts";
import type { Target } from "../select/plan.ts";
import type { Site, Trace, Witness } from "../trace/protocol.ts";
import { factIn } from "../trace/schema/facts.ts";
import type { Bench } from "./bench.ts";
import { passes } from "./executor.ts";
import { type Mend, verifyPatch } from "./patches.ts";
import type { Trial } from "./trial.ts";

/** Tracing can make a long script far slower than it is. */
const TRACING_SECONDS = 20;
const REPAIR_SECONDS = 30;

export class Crash {
  private constructor(
    private readonly bench: Bench,
    private readonly trial: Trial,
    private readonly facts: Case,
    private readonly problem: Problem,
  ) {}

  /** Nothing unless it fails there as it did in plain Python. */
  static async of(bench: Bench, trial: Trial): Promise<Crash | undefined> {
    const { change, changes, executor } = bench;
    const { framework } = executor;
    const { witness, named } = trial.suspicion;
    if (!framework || trial.head.status !== "raised") return undefined;
    const facts = { change, changes, tracer: executor.tracer.until(executor.deadline) };
    const build = { framework: framework.name, path: witness.path, witness };
    const soon = executor.deadline.copy();
    soon.bringForward(Date.now() + TRACING_SECONDS * 1000);
    const [head, base] = await Promise.all([
      executor.tracer.until(soon).run("head", { build, explain: true }),
      passes(trial.base) ? executor.tracer.until(soon).run("base", { build }) : undefined,
    ]);
    const [trace] = head.traces as [Trace];
    const [seen, site] = [trace.failure?.frames.at(-1), trial.head.frames.at(-1)];
    if (trace.failure?.type !== trial.head.type || seen?.path !== site?.path || seen?.line !== site?.line)
      return undefined;
    const path = (site ?? trace.model ?? named ?? witness).path;
    const target: Target = {
      kind: "script",
      framework,
      path,
      name: path,
      changed: true,
      needsArguments: false,
      reaches: [],
    };
    const rule = trace.failure.mismatch || factIn(trace.failure, "about-shapes") ? "shape-mismatch" : "runtime-error";
    const comparison = { target, build, base, head, isUnprobed: true };
    return new Crash(bench, trial, facts, { rule, severity: "error", comparison, head: trace, base: base?.traces[0] });
  }

  /** Where the origins of the sizes point. */
  get hint(): Site {
    return new Suspects(this.facts, this.problem).cause();
  }

  /** Whether both of the sizes that a layer found unequal were written in the project. */
  get isOwnMismatch(): boolean {
    const { head } = this.problem;
    const mismatch = mismatchOf(head);
    const isOurs = sidesOf(mismatch).some((size) => dependsOn(size, "input", "unknown", "guess"));
    return mismatch?.relation === "equal" && !!head.failure?.step?.leaf && !isOurs;
  }

  async describe(cause: Finding["cause"]): Promise<Finding> {
    const { shapes, ...finding } = await describe(this.problem, cause, this.bench.change);
    return this.problem.head.failure?.step || finding.rule === "shape-mismatch" ? { ...finding, shapes } : finding;
  }

  /** `others` passed without a patch, and must with it. */
  async repair(others: readonly Witness[], only?: readonly Strategy[]): Promise<Mend | undefined> {
    const { facts, problem } = this;
    const verifier = new Verifier(facts, [problem], new Bystanders(facts, [problem.comparison], []));
    const repair = await new RuleSearch(facts, verifier, Date.now() + REPAIR_SECONDS * 1000, only).repair(problem);
    const mend = repair && (await verifyPatch(this.bench, repair.draft, this.trial.suspicion.witness, others));
    const strategies = [...new Set(repair?.steps.map(({ strategy }) => strategy.id))];
    return typeof mend === "object" ? { ...mend, strategies } : undefined;
  }
}
