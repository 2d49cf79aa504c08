import { type Location, SEVERITIES } from "../finding/finding.ts";
import type { LineCount, LinesNotRun } from "../finding/lines.ts";
import type { ModelResult, Report } from "../finding/report.ts";

/** Shows control characters and direction overrides as escapes, so that a user's text cannot drive a terminal or log. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    if (character === "\t") return character;
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function placeOf({ path, line, cell }: Location): string {
  return `${path}:${line}${cell ? ` (cell ${cell.index}, line ${cell.line})` : ""}`;
}

export const ranText = ({ ran, changed }: LineCount): string => `ran ${ran} of ${counted(changed, "changed line")}`;

const MOST_RANGES = 12;

/** Such as `net.py:3-5, 9`. */
export function placesOf({ path, lines }: LinesNotRun): string {
  const [known, firsts] = [new Set(lines), lines.filter((line, index) => lines[index - 1] !== line - 1)];
  const ranges = firsts.slice(0, MOST_RANGES).map((first) => {
    let last = first;
    while (known.has(last + 1)) last++;
    return last > first ? `${first}-${last}` : `${first}`;
  });
  return `${path}:${ranges.join(", ")}${firsts.length > MOST_RANGES ? " and more" : ""}`;
}

export function summaryOf({ findings, models }: Pick<Report, "findings" | "models">): string {
  const bySeverity = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  });
  const byStatus = (["passed", "failed", "skipped"] satisfies ModelResult["status"][]).flatMap((status) => {
    const count = models.filter((model) => model.status === status).length;
    return count > 0 ? [`${counted(count, "model")} ${status}`] : [];
  });
  return `${bySeverity.join(", ") || "no findings"}; ${byStatus.join(", ") || "no model traced"}`;
}
