import type { Tree } from "../../change/tree.ts";
import type { Report } from "../../finding/report.ts";
import { unzip } from "../archive.ts";
import { type GitHub, type Repository, unlessMissing } from "../client.ts";
import type { PullRequest } from "../pull-request.ts";
import { mergeReports } from "./merge.ts";
import {
  ARTIFACT_PREFIX,
  checkAgainst,
  MAX_REPORT_BYTES,
  MAX_SHARDS,
  parseRunReport,
  REPORT_FILE,
  RefusedReport,
  type RunReport,
} from "./run-report.ts";
import { tracingSkipped } from "./skips.ts";

const MAX_RUN_BYTES = 4 * MAX_REPORT_BYTES;

const tooLarge = (): RefusedReport => new RefusedReport(`it is larger than ${MAX_REPORT_BYTES >> 20} MB`);

async function unzipReport(archive: Uint8Array): Promise<string> {
  const files = await unzip([archive], (name) => name === REPORT_FILE, MAX_REPORT_BYTES).catch(() => {
    throw new RefusedReport("its archive is damaged");
  });
  if (!files) throw tooLarge();
  const report = files.get(REPORT_FILE);
  if (!report) throw new RefusedReport(`its archive holds no \`${REPORT_FILE}\``);
  return report.toString();
}

async function downloadReports(github: GitHub, repository: Repository, runId: number): Promise<RunReport[]> {
  const parameters = { ...repository, run_id: runId, per_page: 100 };
  const artifacts = (await github.paginate(github.rest.actions.listWorkflowRunArtifacts, parameters))
    .filter(({ name, expired }) => name.startsWith(ARTIFACT_PREFIX) && !expired)
    .toSorted((a, b) => b.id - a.id)
    // A job that was run again leaves a newer artifact under the same name.
    .filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index);
  if (artifacts.length > MAX_SHARDS) throw new RefusedReport(`it comes in more than ${MAX_SHARDS} parts`);
  const reports: RunReport[] = [];
  let total = 0;
  for (const { id, size_in_bytes } of artifacts) {
    if (size_in_bytes > MAX_REPORT_BYTES) throw tooLarge();
    const download = github.rest.actions.downloadArtifact({ ...repository, artifact_id: id, archive_format: "zip" });
    const response = await unlessMissing(download);
    if (!response) continue;
    const json = await unzipReport(new Uint8Array(response.data as ArrayBuffer));
    total += Math.max(json.length, size_in_bytes);
    if (total > MAX_RUN_BYTES) throw new RefusedReport(`its parts are together larger than ${MAX_RUN_BYTES >> 20} MB`);
    reports.push(parseRunReport(json));
  }
  return reports.toSorted((a, b) => a.run.shard.index - b.run.shard.index);
}

/** The merged and validated report of a run, or nothing if it left none. Throws `RefusedReport`. */
export async function fetchRunReport(
  github: GitHub,
  pull: Pick<PullRequest, "repository" | "head">,
  runId: number,
  head: Tree,
): Promise<Report | undefined> {
  const reports = await downloadReports(github, pull.repository, runId);
  if (!reports[0]) return undefined;
  const repository = `${pull.repository.owner}/${pull.repository.repo}`.toLowerCase();
  if (reports.some(({ run }) => run.repository.toLowerCase() !== repository || run.head !== pull.head)) {
    throw new RefusedReport("it is about another repository or commit");
  }
  const { count } = reports[0].run.shard;
  if (reports.some(({ run }) => run.shard.count !== count)) {
    throw new RefusedReport("its parts disagree on the number of shards");
  }
  const report = mergeReports(reports);
  await checkAgainst(head, report);
  for (let index = 1; index <= count; index++) {
    if (reports.some(({ run }) => run.shard.index === index)) continue;
    report.skipped.push(tracingSkipped(`shard ${index}/${count} left no report, so its models were not traced`));
  }
  return report;
}
