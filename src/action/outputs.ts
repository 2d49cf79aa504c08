import { appendFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setOutput } from "@actions/core";
import { type Finding, SEVERITIES } from "../finding/finding.ts";
import type { Report } from "../finding/report.ts";
import { renderSummary } from "../github/render/summary.ts";
import { REPORT_FILE, type RunReport } from "../github/runs/run-report.ts";
import { renderAnnotations } from "../report/annotations.ts";
import { renderSarif } from "../report/sarif.ts";

/** Written before anything is posted, so that a failure of GitHub's API loses no result. */
export function saveReport(report: RunReport): void {
  const folder = mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), "dgr-hook-report-"));
  const files = { json: join(folder, REPORT_FILE), sarif: join(folder, "dgr-hook.sarif") };
  writeFileSync(files.json, JSON.stringify(report));
  writeFileSync(files.sarif, renderSarif(report));
  setOutput("json", files.json);
  setOutput("sarif", files.sarif);
}

/** Annotations, the step summary and the counts. None of them needs a token. */
export function showFindings(report: Report, findings: readonly Finding[], head: string): void {
  process.stdout.write(renderAnnotations({ ...report, findings: [...findings] }));
  const { GITHUB_STEP_SUMMARY } = process.env;
  if (GITHUB_STEP_SUMMARY) appendFileSync(GITHUB_STEP_SUMMARY, `${renderSummary(report, { head, findings })}\n`);
  for (const severity of SEVERITIES) {
    setOutput(`${severity}s`, findings.filter((finding) => finding.severity === severity).length);
  }
  for (const status of ["passed", "failed", "skipped"]) {
    setOutput(`models-${status}`, report.models.filter((model) => model.status === status).length);
  }
}
