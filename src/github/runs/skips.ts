import { REPORT_VERSION, type Report, type SkippedCheck, TRACING } from "../../finding/report.ts";

const STATIC_CHECKS = "static checks";

export function isAboutTracing({ check }: SkippedCheck): boolean {
  return check === TRACING || check === "models" || check.endsWith("files that may use the change");
}

/** Whether the static checks may have missed a finding in this file. */
export function coversFile({ check }: SkippedCheck, path: string): boolean {
  return [path, STATIC_CHECKS, "API calls"].includes(check) || check.endsWith("more findings");
}

export function staticChecksSkipped(reason: string): SkippedCheck {
  return { check: STATIC_CHECKS, reason };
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
