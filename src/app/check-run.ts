import { isPartial, type Report } from "../finding/report.ts";
import { CHECK_NAME, type CheckRun, externalIdOf } from "../github/app-check.ts";
import type { GitHub, Repository } from "../github/client.ts";
import type { Posted } from "../github/post/publish.ts";
import type { PullRequest } from "../github/pull-request.ts";
import { renderSummary, titleOf } from "../github/render/summary.ts";

const APPLY_PREFIX = "apply:";

/** The digest of the patch for which a button was shown. */
export function patchOfButton(identifier: string): string | undefined {
  return identifier.startsWith(APPLY_PREFIX) ? identifier.slice(APPLY_PREFIX.length) : undefined;
}

export async function startCheck(github: GitHub, pull: PullRequest): Promise<CheckRun> {
  const { data } = await github.rest.checks.create({
    ...pull.repository,
    name: CHECK_NAME,
    head_sha: pull.head,
    external_id: externalIdOf(pull),
    status: "in_progress",
    started_at: new Date().toISOString(),
  });
  return data;
}

/** What could not be checked is never green. */
function conclusionOf(report: Report, { findings }: Posted): "failure" | "neutral" | "success" {
  if (findings.some(({ severity }) => severity === "error")) return "failure";
  return isPartial(report) ? "neutral" : "success";
}

/** It has no annotations: GitHub appends them on each update, so a retry would double them. */
export async function updateCheck(
  github: GitHub,
  pull: PullRequest,
  check: CheckRun,
  { report, view, waiting }: { report: Report; view: Posted; waiting: boolean },
): Promise<CheckRun> {
  const found = titleOf(view.findings, report);
  const soFar =
    view.findings.length > 0 ? `${found.split(";")[0]} so far; waiting for the workflow` : "Waiting for the workflow";
  // GitHub does not say which buttons a check has, so the summary does.
  const summary = renderSummary(report, view) + (view.patch ? `\n\n<!-- ${APPLY_PREFIX}${view.patch} -->` : "");
  const output = { title: waiting ? soFar : found, summary };
  const conclusion = waiting ? undefined : conclusionOf(report, view);
  if (check.output.summary === output.summary && (check.conclusion ?? undefined) === conclusion) return check;
  const button = { label: "Apply", description: "Commit the verified patches", identifier: APPLY_PREFIX + view.patch };
  const { data } = await github.rest.checks.update({
    ...pull.repository,
    check_run_id: check.id,
    output,
    ...(conclusion && { status: "completed", conclusion, actions: view.patch ? [button] : [] }),
  });
  return data;
}

/** Not neutral, which would let a pull request be merged with errors that nobody could read. `summary` is Markdown. */
export async function cancelCheck(github: GitHub, repository: Repository, id: number, summary: string): Promise<void> {
  await github.rest.checks.update({
    ...repository,
    check_run_id: id,
    status: "completed",
    conclusion: "cancelled",
    output: { title: "Not checked", summary },
  });
}

/** Lets a merge queue go on where the App's check is required. The workflow's own job checks the merged code. */
export async function passMergeGroup(github: GitHub, repository: Repository, head: string): Promise<void> {
  const summary = "The App reviews pull requests. In the merge queue, the workflow's own job checks the merged code.";
  await github.rest.checks.create({
    ...repository,
    name: CHECK_NAME,
    head_sha: head,
    status: "completed",
    conclusion: "neutral",
    output: { title: "Left to the workflow", summary },
  });
}
