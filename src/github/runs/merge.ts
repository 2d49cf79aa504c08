import { type Finding, SEVERITIES } from "../../finding/finding.ts";
import { mergedCounts } from "../../finding/lines.ts";
import { type LlmUse, type ModelResult, REPORT_VERSION, type Report } from "../../finding/report.ts";

const STATUS_RANK = { skipped: 0, passed: 1, failed: 2 };

function distinct<T>(items: readonly T[], nameOf: (item: T) => unknown[], combine: (a: T, b: T) => T = (a) => a): T[] {
  const found = new Map<string, T>();
  for (const item of items) {
    const name = JSON.stringify(nameOf(item));
    const earlier = found.get(name);
    found.set(name, earlier === undefined ? item : combine(earlier, item));
  }
  return [...found.values()];
}

function combineFindings(a: Finding, b: Finding): Finding {
  const graver = SEVERITIES.indexOf(b.severity) < SEVERITIES.indexOf(a.severity) ? b : a;
  const witness = graver.witness ?? a.witness ?? b.witness;
  const kept = witness ? { ...graver, witness } : graver;
  const models = [...new Set([...(a.models ?? []), ...(b.models ?? [])])];
  return models.length > 0 ? { ...kept, models } : kept;
}

/** Tells apart a report's findings on one line. Their wording cannot: it depends on the versions that were installed. */
function numbered({ findings }: Report): { name: unknown[]; finding: Finding }[] {
  const seen = new Map<string, number>();
  return findings.map((finding) => {
    const { rule, cause, fix, models } = finding;
    // One cause may need another patch in each shard's models, and each of those must be shown.
    const place = JSON.stringify([rule, cause.path, cause.line, models?.length ? fix?.edits : undefined]);
    seen.set(place, (seen.get(place) ?? 0) + 1);
    return { name: [place, seen.get(place)], finding };
  });
}

function addedUses([first, ...others]: readonly LlmUse[]): LlmUse | undefined {
  const add = (a: LlmUse, b: LlmUse): LlmUse => ({
    ...{ model: a.model, requests: a.requests + b.requests, remembered: a.remembered + b.remembered },
    tokens: { sent: a.tokens.sent + b.tokens.sent, received: a.tokens.received + b.tokens.received },
    estimated: a.estimated || b.estimated,
  });
  return first && others.reduce(add, first);
}

/** One report from several of the same commit. Where two hold the same finding, the earlier one's wording stays. */
export function mergeReports(reports: readonly Report[]): Report {
  const findings = distinct(
    reports.flatMap(numbered),
    ({ name }) => name,
    (a, b) => ({ ...a, finding: combineFindings(a.finding, b.finding) }),
  ).map(({ finding }) => finding);
  const worse = (a: ModelResult, b: ModelResult): ModelResult =>
    STATUS_RANK[b.status] > STATUS_RANK[a.status] ? b : a;
  // An older release traces without counting lines, and what it ran is then unknown.
  const isUncounted = reports.some(({ lines, models }) => !lines && models.length > 0);
  const lines = isUncounted ? undefined : mergedCounts(reports.flatMap((report) => report.lines ?? []));
  const llm = addedUses(reports.flatMap((report) => report.llm ?? []));
  return {
    version: REPORT_VERSION,
    ...(lines && { lines }),
    ...(llm && { llm }),
    findings: findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    models: distinct(
      reports.flatMap((report) => report.models),
      ({ path, name }) => [path, name],
      worse,
    ),
    unreached: distinct(
      reports.flatMap((report) => report.unreached),
      ({ path, line, endLine }) => [path, line, endLine],
    ),
    skipped: distinct(
      reports.flatMap((report) => report.skipped),
      ({ check, reason }) => [check, reason],
    ),
  };
}
