/** The checks that need only the text of the files. Nothing of the pull request is ever run here. */
import QuickLRU from "quick-lru";
import { type ChangedPath, changeBetween } from "../change/change-between.ts";
import { loadSettings } from "../config/load-settings.ts";
import { REPORT_VERSION, type Report } from "../finding/report.ts";
import { type GitHub, isRefusal, isTransient, statusOf } from "../github/client.ts";
import type { ChangedFile } from "../github/pull-request.ts";
import { type RemoteTree, remoteTree } from "../github/remote-tree.ts";
import { staticChecksSkipped, withoutTracingSkip } from "../github/runs/skips.ts";
import { WORKFLOW_PATH } from "../github/runs/workflow.ts";
import { review } from "../review/review.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { messageOf, UserError } from "../support/errors.ts";
import type { OpenPull } from "./pull.ts";

/** One process serves every repository. */
const MAX_PYTHON_FILES = 1000;

export interface StaticReview {
  report: Report;
  hasWorkflow: boolean;
  editsWorkflow: boolean;
  /** GitHub did not give the files, so it is worth another try. */
  isUnread?: boolean;
}

const reviews = new QuickLRU<string, StaticReview>({ maxSize: 500 });

/** From the trees, since GitHub's list stops at 3,000 files and may already be that of a newer push. */
function changedPaths(base: RemoteTree, head: RemoteTree, files: readonly ChangedFile[]): ChangedPath[] {
  const renames = files.filter(({ status, filename }) => status === "renamed" && head.has(filename));
  const earlierName = new Map(renames.map((file) => [file.filename, file.previous_filename]));
  const renamed = new Set(earlierName.values());
  return [...new Set([...head.paths, ...base.paths.filter((path) => !renamed.has(path))])]
    .filter((path) => base.entryOf(path)?.sha !== head.entryOf(path)?.sha)
    .map((path) => ({ path, basePath: earlierName.get(path) }));
}

function unchecked(reason: string): Report {
  return { version: REPORT_VERSION, findings: [], models: [], unreached: [], skipped: [staticChecksSkipped(reason)] };
}

async function check(policy: RemoteTree, base: RemoteTree, head: RemoteTree, paths: ChangedPath[]): Promise<Report> {
  try {
    if (paths.filter(({ path }) => isPythonPath(path)).length > MAX_PYTHON_FILES) {
      throw new UserError(
        `the App reads up to ${MAX_PYTHON_FILES} changed Python files; the workflow checks any number`,
      );
    }
    const settings = { ...(await loadSettings(policy)), llm: undefined };
    const report = await review(await changeBetween(base, head, paths), {
      settings,
      ignoresFromBase: true,
      trace: false,
      device: "cpu",
    });
    return { ...withoutTracingSkip(report), models: [], unreached: [] };
  } catch (error) {
    if (statusOf(error) !== undefined || isTransient(error)) throw error;
    // It would fail the same way each time, and the check must end.
    return unchecked(messageOf(error));
  }
}

/** GitHub's refusal to send the files never keeps the check open, and its failure only until the check `isOverdue`. */
export async function staticReview(
  github: GitHub,
  pull: OpenPull,
  head: RemoteTree,
  files: readonly ChangedFile[] | undefined,
  isOverdue: boolean,
): Promise<StaticReview> {
  const name = `${pull.repositoryId}/${pull.base}/${pull.head}`;
  const known = reviews.get(name);
  if (known) return known;
  const { repository } = pull;
  const policy = await remoteTree(github, repository, pull.base);
  let base = policy;
  const reviewOf = (report: Report): StaticReview => ({
    report,
    hasWorkflow: policy.has(WORKFLOW_PATH) || head.has(WORKFLOW_PATH),
    editsWorkflow: base.entryOf(WORKFLOW_PATH)?.sha !== head.entryOf(WORKFLOW_PATH)?.sha,
  });
  const unread = (reason: string): StaticReview => ({ ...reviewOf(unchecked(reason)), isUnread: true });
  // Without the list, a file that was renamed would seem new, and so would its old faults.
  if (!files) return unread("GitHub could not make this pull request's diff");
  try {
    const basehead = `${pull.base}...${pull.head}`;
    const { data } = await github.rest.repos.compareCommitsWithBasehead({ ...repository, basehead, per_page: 1 });
    const mergeBase = data.merge_base_commit.sha;
    if (mergeBase !== pull.base) base = await remoteTree(github, repository, mergeBase);
    const result = reviewOf(await check(policy, base, head, changedPaths(base, head, files)));
    reviews.set(name, result);
    return result;
  } catch (error) {
    if (!isOverdue && !isRefusal(error)) throw error;
    return unread(`GitHub did not send the files (${messageOf(error)})`);
  }
}
