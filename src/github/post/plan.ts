/** Compares a report with what was posted before. Pure, so that repeating it after any failure is safe. */
import type { Finding } from "../../finding/finding.ts";
import type { Report } from "../../finding/report.ts";
import { keyOf } from "../identity.ts";
import type { FindingRecord } from "../markers.ts";
import { shorten } from "../render/markdown.ts";
import { coversFile, isAboutTracing } from "../runs/skips.ts";
import type { Earlier, History } from "./history.ts";

const MAX_RECORDED_MODELS = 20;

export interface Plan {
  /** The findings that count, each with its earlier self if it has one. */
  current: { finding: Finding; earlier?: Earlier }[];
  /** Earlier findings that are dismissed or that the report does not hold, with the state that they now have. */
  others: { earlier: Earlier; state: FindingRecord["state"] }[];
}

export function recordOf(finding: Finding, needsRun?: boolean): FindingRecord {
  return {
    key: keyOf(finding),
    rule: finding.rule,
    path: finding.cause.path,
    message: shorten(finding.message, 200),
    models: (finding.models ?? []).slice(0, MAX_RECORDED_MODELS),
    needsRun,
    state: "open",
  };
}

/** What became of a finding that the report no longer holds. It is fixed only if its check ran again. */
function fateOf(record: FindingRecord, report: Report, fresh: readonly Finding[]): FindingRecord["state"] {
  const traced = record.models.length > 0;
  const returned = fresh.some(
    (finding) =>
      finding.rule === record.rule &&
      (traced ? finding.models?.some((name) => record.models.includes(name)) : finding.message === record.message),
  );
  if (returned) return "replaced";
  // Nothing else is checked in a file that does not parse, and no model that imports it is traced.
  const unparsed = report.findings.filter(({ rule }) => rule === "syntax-error").map(({ cause }) => cause.path);
  if (unparsed.includes(record.path)) return record.rule === "syntax-error" ? "replaced" : "open";
  const partlyTraced = report.skipped.some(isAboutTracing);
  if (report.skipped.some((skip) => coversFile(skip, record.path))) return "open";
  if (!traced) return record.needsRun && partlyTraced ? "open" : "fixed";

  const results = report.models.filter(({ name }) => record.models.includes(name));
  if (results.some(({ status }) => status === "skipped")) return "open";
  if (results.some(({ status }) => status === "failed")) return "replaced";
  // A model that a complete report leaves out is one that the change no longer touches.
  const allPassed = record.models.every((name) => results.some((result) => result.name === name));
  return allPassed || (unparsed.length === 0 && !partlyTraced) ? "fixed" : "open";
}

/** Lines that read the same share a key, so those in the same place and with the same message are paired first. */
const LIKENESSES: ((finding: Finding, earlier: Earlier) => boolean)[] = [
  (finding, earlier) => samePlace(finding, earlier) && sameMessage(finding, earlier),
  samePlace,
  sameMessage,
  () => true,
];

function samePlace({ cause }: Finding, { comment }: Earlier): boolean {
  return comment?.range !== undefined && comment.range.line <= cause.line && cause.line <= comment.range.endLine;
}

function sameMessage(finding: Finding, { record }: Earlier): boolean {
  return shorten(finding.message, 200) === record.message;
}

export function plan(report: Report, history: History): Plan {
  const counted = report.findings.filter((finding) => !history.ignored.has(keyOf(finding)));
  const current: Plan["current"] = counted.map((finding) => ({ finding }));
  const keys = counted.map(keyOf);
  const unpaired = new Set(history.findings);
  for (const alike of LIKENESSES) {
    current.forEach((entry, index) => {
      entry.earlier ??= [...unpaired].find(
        (earlier) =>
          earlier.record.state === "open" && earlier.record.key === keys[index] && alike(entry.finding, earlier),
      );
      if (entry.earlier) unpaired.delete(entry.earlier);
    });
  }
  const fresh = current.filter(({ earlier }) => !earlier).map(({ finding }) => finding);
  const others = [...unpaired].map((earlier): Plan["others"][number] => {
    const { record } = earlier;
    if (record.state !== "open") return { earlier, state: record.state };
    return { earlier, state: history.ignored.has(record.key) ? "ignored" : fateOf(record, report, fresh) };
  });
  return { current, others };
}
