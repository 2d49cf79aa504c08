import { SEVERITIES } from "../finding/finding.ts";
import type { LineCount, LinesNotRun } from "../finding/lines.ts";
import { MOST_RANGES, rangesOf } from "../finding/places.ts";
import { type ModelResult, OUT_OF_TIME, type Report, ranNothing, wasCutShort } from "../finding/report.ts";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export const ranText = ({ ran, changed }: LineCount): string => `ran ${ran} of ${counted(changed, "changed line")}`;

/** Such as `net.py:3-5, 9`. */
export function placesOf({ path, lines, places }: LinesNotRun): string {
  if (places) {
    const cells = places.slice(0, MOST_RANGES).map(({ cell }) => `cell ${cell.index}, line ${cell.line}`);
    return `${path} (${cells.join("; ")}${places.length > MOST_RANGES ? " and more" : ""})`;
  }
  return rangesOf(path, lines);
}

/** What the lack of findings is worth. */
function cleanText(report: Report): string {
  if (wasCutShort(report)) return `${ranNothing(report) ? "not checked" : "not fully checked"}: ${OUT_OF_TIME}`;
  return ranNothing(report) ? "not checked: the code was only read, and none of it ran" : "no findings";
}

export function summaryOf(report: Report): string {
  const { findings, models } = report;
  const bySeverity = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  });
  const byStatus = (["passed", "failed", "skipped"] satisfies ModelResult["status"][]).flatMap((status) => {
    const count = models.filter((model) => model.status === status).length;
    return count > 0 ? [`${counted(count, "model")} ${status}`] : [];
  });
  const clean = cleanText(report);
  return `${bySeverity.join(", ") || clean}; ${byStatus.join(", ") || "no model traced"}`;
}
