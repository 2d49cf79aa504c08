import type { Report } from "../finding/report.ts";
import { renderAnnotations } from "../report/annotations.ts";
import { renderLines } from "../report/one-line.ts";
import { renderCoverage, renderTerminal } from "../report/terminal.ts";
import { printableJson } from "../support/printable.ts";
import type { CheckFlags } from "./flags.ts";
import { wantsColour } from "./terminal.ts";

const RENDERERS: Record<CheckFlags["format"], (report: Report) => string | Promise<string>> = {
  text: (report) => renderTerminal(report, { colour: wantsColour() }),
  json: printableJson,
  sarif: async (report) => (await import("../report/sarif.ts")).renderSarif(report),
  github: renderAnnotations,
  line: renderLines,
};

export async function printReport(
  report: Report,
  { format, hook }: Pick<CheckFlags, "format" | "hook">,
): Promise<void> {
  const isEmpty = report.findings.length + report.models.length + report.skipped.length === 0 && !report.lines;
  if (!(hook && format === "text" && isEmpty)) process.stdout.write(await RENDERERS[format](report));
  // Whoever reads findings alone must still learn what did not run.
  if (format === "line" && !isEmpty) process.stderr.write(renderCoverage(report));
}
