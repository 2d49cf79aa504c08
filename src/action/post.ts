import type { Finding } from "../finding/finding.ts";
import type { Report } from "../finding/report.ts";
import { findAppCheck } from "../github/app-check.ts";
import { type GitHub, isForbidden, repeating, unlessForbidden } from "../github/client.ts";
import { keyOf } from "../github/identity.ts";
import { publish } from "../github/post/publish.ts";
import { isCurrent, listFiles, type PullRequest, pullsAt } from "../github/pull-request.ts";
import { remoteTree } from "../github/remote-tree.ts";
import { fetchRunReport } from "../github/runs/artifacts.ts";
import { RefusedReport } from "../github/runs/run-report.ts";
import { UserError } from "../support/errors.ts";
import { historyOf } from "./dismissals.ts";
import type { Context } from "./inputs.ts";
import { log } from "./log.ts";

async function postOnce(
  github: GitHub,
  pull: PullRequest,
  report: Report,
  posts: boolean,
): Promise<readonly Finding[]> {
  const history = await historyOf(github, pull);
  const poster = history.otherPoster;
  const counted = report.findings.filter((finding) => !history.ignored.has(keyOf(finding)));
  if (!posts) return counted;
  const files = (await listFiles(github, pull)) ?? [];
  const postedBefore = history.summary !== undefined || history.findings.length > 0;

  if (poster || (!postedBefore && (await unlessForbidden(findAppCheck(github, pull))))) {
    log("info", `${poster ?? "the dgr-hook App"} reviews this pull request, so this job posts nothing`);
  } else if (!(await isCurrent(github, pull))) {
    log("info", "the pull request is closed or has a newer commit, so this job posts nothing");
  } else {
    try {
      await publish({ github, pull, files, history }, report);
    } catch (error) {
      if (!isForbidden(error)) throw error;
      log("notice", "the token cannot comment, as on a fork's pull request. The findings are in this job's summary.");
    }
  }
  return counted;
}

/** Returns the findings that nobody has dismissed, and posts the review if `posts`. */
export async function postReport(
  github: GitHub,
  pull: PullRequest,
  report: Report,
  posts: boolean,
): Promise<readonly Finding[]> {
  try {
    return await repeating(() => postOnce(github, pull, report, posts));
  } catch (error) {
    if (!isForbidden(error)) throw error;
    if (posts)
      log("notice", "the token cannot read this pull request: give the job `pull-requests: write` to get a review");
    return report.findings;
  }
}

/** The report that `mode: check` jobs uploaded: those of the run that caused this one, or else of this run. */
export async function collectReport(
  github: GitHub,
  { event, repository, runId }: Context,
): Promise<{ report: Report; head: string; pulls: PullRequest[] } | undefined> {
  const { workflow_run: run, pull_request: own } = event;
  const ofRun = run?.event === "pull_request" ? await pullsAt(github, repository, run.head_sha) : [];
  const pulls = own ? [{ repository, number: own.number, head: own.head.sha }] : ofRun;
  const head = pulls[0]?.head ?? event.merge_group?.head_sha;
  if (!head) return undefined;
  try {
    const tree = await remoteTree(github, repository, head);
    const report = await fetchRunReport(github, { repository, head }, run?.id ?? runId, tree);
    if (!report) throw new UserError("the run uploaded no artifact whose name starts with `dgr-hook-report`");
    return { report, head, pulls };
  } catch (error) {
    throw error instanceof RefusedReport ? new UserError(`the run's report was refused: ${error.message}`) : error;
  }
}
