import { SEVERITIES } from "../finding/finding.ts";
import type { LineCount, LinesNotRun } from "../finding/lines.ts";
import { type ModelResult, type Report, ranNothing } from "../finding/report.ts";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export const ranText = ({ ran, changed }: LineCount): string => `ran ${ran} of ${counted(changed, "changed line")}`;

const MOST_RANGES = 12;

/** Such as `net.py:3-5, 9`. */
export function placesOf({ path, lines, places }: LinesNotRun): string {
  if (places) {
    const cells = places.slice(0, MOST_RANGES).map(({ cell }) => `cell ${cell.index}, line ${cell.line}`);
    return `${path} (${cells.join("; ")}${places.length > MOST_RANGES ? " and more" : ""})`;
  }
  const [known, firsts] = [new Set(lines), lines.filter((line, index) => lines[index - 1] !== line - 1)];
  const ranges = firsts.slice(0, MOST_RANGES).map((first) => {
    let last = first;
    while (known.has(last + 1)) last++;
    return last > first ? `${first}-${last}` : `${first}`;
  });
  return `${path}:${ranges.join(", ")}${firsts.length > MOST_RANGES ? " and more" : ""}`;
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
  const clean = ranNothing(report) ? "not checked: the code was only read, and none of it ran" : "no findings";
  return `${bySeverity.join(", ") || clean}; ${byStatus.join(", ") || "no model traced"}`;
}
