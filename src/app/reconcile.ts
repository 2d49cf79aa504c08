/** Makes GitHub match the findings for one pull request. It reads everything anew, so it may be repeated at will. */
import type { Finding } from "../finding/finding.ts";
import type { Report } from "../finding/report.ts";
import { type CheckRun, findAppCheck } from "../github/app-check.ts";
import { type GitHub, isRefusal, type Repository } from "../github/client.ts";
import { authorisedCommands } from "../github/commands.ts";
import { keyOf } from "../github/identity.ts";
import { readHistory } from "../github/post/history.ts";
import { plan } from "../github/post/plan.ts";
import { type Posted, type Posting, publish, viewOf } from "../github/post/publish.ts";
import { isCurrent, listComments, listFiles } from "../github/pull-request.ts";
import { remoteTree } from "../github/remote-tree.ts";
import { mergeReports } from "../github/runs/merge.ts";
import { tracingSkipped, untraced } from "../github/runs/skips.ts";
import { WORKFLOW_PATH } from "../github/runs/workflow.ts";
import { refusalOf } from "./apply.ts";
import { startCheck, updateCheck } from "./check-run.ts";
import type { OpenChecks } from "./open-checks.ts";
import { openPull } from "./pull.ts";
import { answer, apply, openRequests, type Press, recheck } from "./requests.ts";
import { type StaticReview, staticReview } from "./static-review.ts";
import { findRun, type Run, tracedReview } from "./traced-review.ts";

export interface Installation {
  github: GitHub;
  appId: number;
  /** The App's name as the author of comments. */
  login: string;
  waitMs: number;
  checks: OpenChecks;
}

/** "waiting": the workflow may yet report. "stale": things changed meanwhile, so it must be done again. */
export type Outcome = "settled" | "waiting" | "stale";

/** Why there is no traced report yet, and whether the check still waits for one. */
function withoutRun(own: StaticReview, check: CheckRun, run: Run | undefined, waitMs: number) {
  if (!run && !own.hasWorkflow) {
    const reason = `this repository has no \`${WORKFLOW_PATH}\`; \`dgr-hook init github --app\` writes it`;
    return { traced: untraced(reason), waiting: false };
  }
  const since = Math.max(Date.parse(check.started_at ?? "") || 0, run ? Date.parse(run.startedAt) : 0);
  if (Date.now() < since + waitMs) return { traced: untraced("waiting for the workflow"), waiting: true };
  const advice = run
    ? "is its runner online, and the run approved?"
    : "it never started, as happens when a pull request has conflicts";
  const minutes = Math.ceil(waitMs / 60_000);
  return { traced: untraced(`the workflow gave no report within ${minutes} min: ${advice}`), waiting: false };
}

function combined(own: StaticReview, traced: Report): Report {
  const report = mergeReports([traced, own.report]);
  const reason = "this pull request edits the workflow, so the traced results are only its author's word";
  if (own.editsWorkflow) report.skipped.push(tracingSkipped(reason));
  return report;
}

export async function reconcile(
  { github, appId, login, waitMs, checks }: Installation,
  repository: Repository,
  number: number,
  presses: readonly Press[] = [],
): Promise<Outcome> {
  const pull = await openPull(github, repository, number);
  const overtaken = pull ? "The pull request has a newer commit." : "The pull request was closed.";
  await checks.cancel(github, { repository, number }, overtaken, pull?.head);
  if (!pull) return "settled";
  // The check comes first: it tells an Action in the same repository not to post.
  let check = (await findAppCheck(github, pull, appId)) ?? (await startCheck(github, pull));
  checks.note(pull, check);
  const files = await listFiles(github, pull);
  const head = await remoteTree(github, repository, pull.head);
  const isOverdue = Date.now() > Date.parse(check.started_at ?? "") + waitMs;
  const own = await staticReview(github, pull, head, files, isOverdue);
  const run = await findRun(github, pull);
  const { traced, waiting } = run?.finished
    ? { traced: await tracedReview(github, pull, run, head), waiting: false }
    : withoutRun(own, check, run, waitMs);
  const report = combined(own, traced);

  const comments = await listComments(github, pull);
  const commands = await authorisedCommands(github, repository, comments);
  const history = readHistory(comments, commands, login);
  const ownKeys = new Set(own.report.findings.map(keyOf));
  const posting: Posting = {
    github,
    pull,
    files: files ?? [],
    history,
    hasCheck: true,
    canApply: (finding: Finding) => !history.otherPoster && !refusalOf(pull, head, finding),
    needsRun: (finding: Finding) => !ownKeys.has(keyOf(finding)),
  };
  const before = viewOf(posting, plan(report, history));

  const ownComments = comments.filter(({ author }) => author === login);
  const [request] = await openRequests(github, pull, { commands, presses }, ownComments);
  if (request) {
    const text =
      request.name === "apply"
        ? await apply(github, { pull, head, history, view: before }, request)
        : await recheck(github, pull, request, run);
    await answer(github, pull, request, text);
    return "stale";
  }

  if (!(await isCurrent(github, pull))) return "stale";
  let view: Posted = before;
  let refusal: unknown;
  try {
    if (!history.otherPoster) view = await publish(posting, report);
  } catch (error) {
    // As in a locked conversation. The check can still give the verdict, and spells the findings out.
    if (!isRefusal(error)) throw error;
    refusal = error;
  }
  // GitHub cannot reopen a finished check run.
  if (waiting && check.status === "completed") check = await startCheck(github, pull);
  checks.note(pull, check);
  checks.note(pull, await updateCheck(github, pull, check, { report, view, waiting }));
  if (refusal) throw refusal;
  return !own.isUnread && (run?.finished || (!run && !own.hasWorkflow)) ? "settled" : "waiting";
}
