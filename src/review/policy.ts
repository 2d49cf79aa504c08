import type { Change } from "../change/change.ts";
import { baselineKey, entryOf } from "../config/baseline.ts";
import type { BaselineEntry } from "../config/settings.ts";
import type { Finding, Location } from "../finding/finding.ts";
import { lineInBase, splitLines } from "../source/hunks.ts";
import type { ReviewOptions } from "./options.ts";

const IGNORE = /#\s*dgr:\s*ignore\[([^\]]*)\]/;

/** An ignore comment stands on one of the lines, or alone on the line above them. */
async function isIgnoredAt(change: Change, options: ReviewOptions, rule: string, place: Location): Promise<boolean> {
  const text = await change.head.text(place.path);
  if (!text?.includes("dgr:")) return false;
  const lines = splitLines(text);
  const hunks = change.files.find(({ path }) => path === place.path)?.hunks ?? [];
  const first = lines[place.line - 2]?.trimStart().startsWith("#") ? place.line - 1 : place.line;
  return lines.slice(first - 1, place.endLine).some((line, index) => {
    const rules = IGNORE.exec(line)?.[1]?.split(/[\s,]+/);
    const isNew = !change.everything && lineInBase(hunks, first + index) === undefined;
    return rules?.includes(rule) && !(options.ignoresFromBase && isNew);
  });
}

/** Gives each finding its configured severity, and drops those that are off or have an ignore comment. */
export async function applyPolicy(change: Change, options: ReviewOptions, findings: Finding[]): Promise<Finding[]> {
  const kept: Finding[] = [];
  for (const finding of findings) {
    const severity = options.settings.severity[finding.rule] ?? finding.severity;
    const places = finding.symptom ? [finding.cause, finding.symptom] : [finding.cause];
    const ignored = await Promise.all(places.map((place) => isIgnoredAt(change, options, finding.rule, place)));
    if (severity !== "off" && !ignored.includes(true)) kept.push({ ...finding, severity });
  }
  return kept;
}

/** Each entry excuses one finding, so a second copy of an old fault is still reported. */
export function withoutBaseline(change: Change, baseline: readonly BaselineEntry[], findings: Finding[]): Finding[] {
  const unused = new Map<string, number>();
  for (const key of baseline.map(baselineKey)) unused.set(key, (unused.get(key) ?? 0) + 1);
  const oldPaths = new Map(change.files.map(({ path, basePath }) => [path, basePath]));
  return findings.filter((finding) => {
    const entry = entryOf(finding);
    const key = [entry, { ...entry, path: oldPaths.get(entry.path) ?? entry.path }]
      .map(baselineKey)
      .find((key) => unused.get(key));
    if (key) unused.set(key, (unused.get(key) ?? 0) - 1);
    return !key;
  });
}
