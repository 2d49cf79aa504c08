import type { Change } from "../change/change.ts";
import { scopeOf } from "../config/scope.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import { effectNotes } from "../diagnose/effects.ts";
import { judge } from "../diagnose/verdicts/judge.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import type { Finding, Location } from "../finding/finding.ts";
import type { StageResult } from "../finding/report.ts";
import type { Plan } from "../select/plan.ts";
import type { Site } from "../trace/protocol.ts";
import { Schedule, unreachedIn } from "../trace/schedule.ts";
import { Tracer } from "../trace/tracer.ts";
import { linesRun } from "./lines-run.ts";
import { findingsFor } from "./models-findings.ts";
import { resultsOf, unfinishedProbes, unusedGpu } from "./models-results.ts";
import type { ReviewOptions } from "./options.ts";

function joined(sites: readonly Site[]): Location[] {
  const runs: Location[] = [];
  for (const { path, line } of sites.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line)) {
    const last = runs.at(-1);
    if (last?.path === path && last.endLine === line - 1) last.endLine = line;
    else runs.push({ path, line, endLine: line });
  }
  return runs;
}

export async function traceModels(
  change: Change,
  plan: Plan,
  options: ReviewOptions & { interpreter: Interpreter; deadline: number },
  known: readonly Finding[],
): Promise<StageResult> {
  const inScope = scopeOf(options.settings);
  const targets = plan.targets.filter(({ path }) => inScope(path));
  const frameworks = [...new Set(targets.map(({ framework }) => framework))];
  const tracer = new Tracer(change, frameworks, { ...options, limits: options.settings.limits });
  try {
    tracer.related = plan.related;
    const schedule = new Schedule(tracer, { ...options, everything: change.everything });
    const traced = tracer.until(options.deadline, () => schedule.run(targets));
    const [changes] = await Promise.all([ChangedLines.of(change), traced]);
    const facts = { change, changes, tracer };
    const judgements = await Promise.all(schedule.comparisons.map((comparison) => judge(facts, comparison)));
    const findings = await findingsFor(facts, judgements, options, known);
    // What lies past a failure was not reached either, which is no news.
    const isBroken = judgements.some(({ problems }) => problems.some(({ severity }) => severity === "error"));
    const modelFiles = new Set(
      targets.filter(({ kind }) => kind !== "script" && kind !== "test").map(({ path }) => path),
    );
    const unreached = unreachedIn(judgements.map(({ comparison }) => comparison)).filter(({ path }) =>
      modelFiles.has(path),
    );
    const sound = judgements.filter(({ problems }) => problems.every(({ severity }) => severity === "note"));
    const compared = sound.map(({ comparison }) => comparison);
    const runs = judgements.map(({ comparison }) => comparison.head);
    return {
      lines: await linesRun(change, changes, targets, { runs, isCutShort: schedule.late.length > 0 }),
      findings: [...findings, ...effectNotes(compared, changes)],
      skipped: [...unusedGpu(runs), ...unfinishedProbes(judgements.map(({ comparison }) => comparison))],
      models: resultsOf(judgements, targets, schedule.late),
      unreached: isBroken ? [] : joined(unreached),
    };
  } finally {
    await tracer.close();
  }
}
