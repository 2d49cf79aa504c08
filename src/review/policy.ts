import type { Change } from "../change/change.ts";
import { baselineKey, entryOf } from "../config/baseline.ts";
import type { BaselineEntry } from "../config/settings.ts";
import type { Finding, Location } from "../finding/finding.ts";
import { type Hunk, lineInBase, splitLines } from "../source/hunks.ts";
import type { ReviewOptions } from "./options.ts";

const IGNORE = /#\s*dgr:\s*ignore\[([^\]]*)\]/;

interface Commented {
  lines: string[];
  hunks: Hunk[];
}

/** Nothing for a file without an ignore comment. */
async function commentedFile({ head, files }: Change, path: string): Promise<Commented | undefined> {
  const text = await head.text(path);
  if (!text?.includes("dgr:")) return undefined;
  return { lines: splitLines(text), hunks: files.find((file) => file.path === path)?.hunks ?? [] };
}

/** An ignore comment stands on one of the lines, or alone on the line above them. */
function isIgnoredAt({ lines, hunks }: Commented, rule: string, place: Location, onlyOld: boolean): boolean {
  const first = lines[place.line - 2]?.trimStart().startsWith("#") ? place.line - 1 : place.line;
  return lines.slice(first - 1, place.endLine).some((line, index) => {
    const rules = IGNORE.exec(line)?.[1]?.split(/[\s,]+/);
    return rules?.includes(rule) && !(onlyOld && lineInBase(hunks, first + index) === undefined);
  });
}

/** Gives each finding its configured severity, and drops those that are off or have an ignore comment. */
export async function applyPolicy(change: Change, options: ReviewOptions, findings: Finding[]): Promise<Finding[]> {
  const kept: Finding[] = [];
  const files = new Map<string, Commented | undefined>();
  const onlyOld = !!options.ignoresFromBase && !change.everything;
  for (const finding of findings) {
    const severity = options.settings.severity[finding.rule] ?? finding.severity;
    const places = finding.symptom ? [finding.cause, finding.symptom] : [finding.cause];
    for (const { path } of places) if (!files.has(path)) files.set(path, await commentedFile(change, path));
    const isIgnored = places.some((place) => {
      const file = files.get(place.path);
      return file && isIgnoredAt(file, finding.rule, place, onlyOld);
    });
    if (severity !== "off" && !isIgnored) kept.push({ ...finding, severity });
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
