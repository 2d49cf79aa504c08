import type { Change } from "../../change/change.ts";
import { scopeOf } from "../../config/scope.ts";
import { compareBehaviour } from "../../diagnose/behaviour/compare.ts";
import { behaviourFindings, uncompared } from "../../diagnose/behaviour/findings.ts";
import { ChangedLines } from "../../diagnose/changed-lines.ts";
import { effectNotes } from "../../diagnose/effects.ts";
import type { Interpreter } from "../../environment/interpreter.ts";
import type { Finding, Location } from "../../finding/finding.ts";
import { OUT_OF_TIME, type StageResult, wasCutShort } from "../../finding/report.ts";
import type { Plan } from "../../select/plan.ts";
import { Deadline } from "../../support/deadline.ts";
import { unreachedIn } from "../../trace/coverage.ts";
import type { Site } from "../../trace/protocol.ts";
import { Tracer } from "../../trace/tracer.ts";
import type { ReviewOptions } from "../options.ts";
import { findingsFor } from "./findings.ts";
import { judgeTargets } from "./judged.ts";
import { linesRun } from "./lines-run.ts";
import { excusedOf, resultsOf, unfinishedProbes, unusedGpu, withBehaviour } from "./results.ts";
import { failedRuns, stumbledRuns } from "./unrun.ts";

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
  options: ReviewOptions & { interpreter: Interpreter },
  known: readonly Finding[],
  further: (result: StageResult, tracer: Tracer) => Promise<StageResult>,
): Promise<StageResult> {
  const inScope = scopeOf(options.settings);
  const targets = plan.targets.filter(({ path }) => inScope(path));
  const frameworks = [...new Set(targets.map(({ framework }) => framework))];
  const tracer = new Tracer(change, frameworks, { ...options, limits: options.settings.limits });
  try {
    tracer.related = plan.related;
    const { deadline = new Deadline(), expectSame = false } = options;
    const facts = { change, changes: await ChangedLines.of(change, deadline), tracer: tracer.until(deadline) };
    const { changes } = facts;
    const { judgements, late } = await judgeTargets(facts, tracer, targets, { ...options, deadline });
    const comparisons = judgements.map(({ comparison }) => comparison);
    const [findings, behaviours] = await Promise.all([
      findingsFor(facts, judgements, options, known),
      compareBehaviour(facts, targets, comparisons, expectSame),
    ]);
    const { compared } = behaviours;
    // What lies past a failure was not reached either, which is no news.
    const isBroken = judgements.some(({ problems }) => problems.some(({ severity }) => severity === "error"));
    const modelFiles = new Set(
      targets.filter(({ kind }) => kind !== "script" && kind !== "test").map(({ path }) => path),
    );
    const unreached = unreachedIn(judgements.map(({ comparison }) => comparison)).filter(({ path }) =>
      modelFiles.has(path),
    );
    const differences = behaviourFindings(compared, changes, expectSame).filter(
      ({ severity, cause }) =>
        severity === "error" || findings.every((other) => other.severity === "note" || other.cause.path !== cause.path),
    );
    const alarms = [...findings, ...differences];
    const runs = judgements.map(({ comparison }) => comparison.head);
    const models = resultsOf(judgements, targets, late, options.interpreter);
    const isUntold = late.length > 0 && !wasCutShort({ models, skipped: [] });
    const lacksPatch = deadline.hasPassed && findings.some(({ fix, severity }) => !fix && severity !== "note");
    const cutOff = [...(isUntold ? ["further runs"] : []), ...(lacksPatch ? ["the search for a patch"] : [])].map(
      (check) => ({ check, reason: OUT_OF_TIME }),
    );
    const result = {
      lines: await linesRun(change, changes, targets, { judgements, isCutShort: late.length > 0 }),
      findings: [...alarms, ...effectNotes(compared, changes, [...known, ...alarms])],
      skipped: [
        ...cutOff,
        ...failedRuns(comparisons, models),
        ...stumbledRuns(judgements),
        ...unusedGpu(runs),
        ...unfinishedProbes(comparisons),
        ...uncompared(behaviours),
      ],
      models: withBehaviour(models, compared),
      excused: excusedOf(comparisons, change.everything ? undefined : changes),
      unreached: isBroken ? [] : joined(unreached),
    };
    return await further(result, tracer);
  } finally {
    await tracer.close();
  }
}
