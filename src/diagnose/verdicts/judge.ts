import { debug } from "../../support/debug.ts";
import type { Comparison } from "../../trace/compare.ts";
import { BUILD_KEY, passed, type Run, type Trace, traceOf } from "../../trace/protocol.ts";
import { factIn } from "../../trace/schema/facts.ts";
import type { Case, Judgement, Problem } from "../problem.ts";
import { failsTheSameWay, losesBatch } from "../traces.ts";
import { type Seen, seenIn } from "./seen.ts";
import { silentProblems } from "./silent.ts";
import { VERDICTS } from "./table.ts";

async function verdictOn(seen: Seen): Promise<Problem | Judgement | undefined> {
  const { comparison, head, base, mismatch } = seen;
  const isAboutShapes = mismatch || (head.failure?.step && factIn(head.failure, "about-shapes"));
  for (const row of VERDICTS[head.skipped ? "skipped" : head.failure ? "failed" : "passed"]) {
    const fits = await row.fits(seen);
    if (!fits) continue;
    debug(`verdict on ${comparison.target.path}, ${head.key}: ${row.name}`);
    const { severity, blamesFailingLine, rule = isAboutShapes ? "shape-mismatch" : "runtime-error" } = row;
    return fits === true ? severity && { rule, severity, comparison, head, base, blamesFailingLine } : fits;
  }
  return undefined;
}

/** What can be held against head. It runs the model again where the first runs leave doubt. */
export async function judge(facts: Case, comparison: Comparison): Promise<Judgement> {
  const { build, calls, traces } = comparison.head;
  let explained: Promise<Run> | undefined;
  /** The same trace with the origins of its sizes, unless following them changed how it ends. */
  const explain = async (trace: Trace): Promise<Trace> => {
    explained ??= facts.tracer.run("head", { build, calls, explain: true });
    const again = traceOf(await explained, trace.key);
    const isSame = again && (trace.failure ? again.failure?.type === trace.failure.type : passed(again));
    return isSame ? { ...again, stated: trace.stated } : trace;
  };

  const problems: Problem[] = [];
  const decided = new Set<string>();
  for (const trace of comparison.isOnlyProbed ? [] : traces) {
    const { key, subject = BUILD_KEY, failure } = trace;
    if (decided.has(subject)) continue;
    const old = traceOf(comparison.base, key);
    const stumbledBefore = failure?.phase === "caller" && !failure.step && failsTheSameWay(old?.failure, failure);
    const isWrong = (failure && !stumbledBefore) || losesBatch(old, trace);
    const verdict = await verdictOn(await seenIn(facts, comparison, isWrong ? await explain(trace) : trace));
    if (verdict && "problems" in verdict) return verdict;
    if (verdict) problems.push(verdict);
    if (verdict?.severity === "error" && subject === BUILD_KEY) break;
    if (verdict || (key === subject && !passed(trace))) decided.add(subject);
  }
  const errors = problems.filter(({ severity }) => severity === "error");
  const changes = facts.change.everything ? undefined : facts.changes;
  return { comparison, problems: errors.length > 0 ? errors : [...problems, ...silentProblems(comparison, changes)] };
}
