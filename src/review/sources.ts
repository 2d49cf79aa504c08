import type { Tree } from "../change/tree.ts";
import type { Location } from "../finding/finding.ts";
import type { Report } from "../finding/report.ts";
import { splitLines } from "../source/hunks.ts";

const LONGEST_SOURCE = 400;

/** Gives each location its line of source, so that the report can be shown without the repository. */
export async function withSources(head: Tree, report: Report): Promise<Report> {
  const files = new Map<string, Promise<string[]>>();
  async function fill(location: Location): Promise<Location> {
    const lines = files.get(location.path) ?? head.text(location.path).then((text) => splitLines(text ?? ""));
    files.set(location.path, lines);
    return { ...location, source: (await lines)[location.line - 1]?.slice(0, LONGEST_SOURCE) };
  }
  const findings = report.findings.map(async (finding) => ({
    ...finding,
    cause: await fill(finding.cause),
    ...(finding.symptom && { symptom: await fill(finding.symptom) }),
  }));
  return { ...report, findings: await Promise.all(findings), unreached: await Promise.all(report.unreached.map(fill)) };
}
