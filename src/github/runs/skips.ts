import { REPORT_VERSION, type Report, type SkippedCheck } from "../../finding/report.ts";

const TRACING = "tracing";

export function isAboutTracing({ check }: SkippedCheck): boolean {
  return /^trac(e|ing)/i.test(check);
}

export function tracingSkipped(reason: string): SkippedCheck {
  return { check: TRACING, reason };
}

/** The report of a run that brought none. */
export function untraced(reason: string): Report {
  return { version: REPORT_VERSION, findings: [], models: [], unreached: [], skipped: [tracingSkipped(reason)] };
}

/** Replaces the pipeline's own reason for not tracing with the one that a reader of the pull request needs. */
export function withoutTracingSkip(report: Report): Report {
  return { ...report, skipped: report.skipped.filter((skip) => !isAboutTracing(skip)) };
}
