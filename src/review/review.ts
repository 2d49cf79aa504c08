import type { Change } from "../change/change.ts";
import { scopeOf } from "../config/scope.ts";
import { SEVERITIES } from "../finding/finding.ts";
import { REPORT_VERSION, type Report, type StageResult } from "../finding/report.ts";
import type { ReviewOptions } from "./options.ts";
import { withSources } from "./sources.ts";
import { checkSyntax } from "./syntax.ts";

/** The whole pipeline: every door calls this and passes the report on. */
export async function review(whole: Change, options: ReviewOptions): Promise<Report> {
  const inScope = scopeOf(options.settings);
  const change = { ...whole, files: whole.files.filter(({ path }) => inScope(path)) };
  const stages: StageResult[] = [await checkSyntax(change, options)];

  const findings = stages
    .flatMap((stage) => stage.findings ?? [])
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return withSources(change.head, {
    version: REPORT_VERSION,
    findings,
    models: stages.flatMap((stage) => stage.models ?? []),
    unreached: stages.flatMap((stage) => stage.unreached ?? []),
    skipped: stages.flatMap((stage) => stage.skipped ?? []),
  });
}
