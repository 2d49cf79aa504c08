/** A delivery only says which pull request to look at. Each is answered at once, and the work is queued. */
import type { Probot } from "probot";
import { pullNumberOf } from "../github/app-check.ts";
import type { Repository } from "../github/client.ts";
import { isCommand } from "../github/commands.ts";
import { isOurWorkflow } from "../github/runs/workflow.ts";
import { patchOfButton } from "./check-run.ts";
import type { Target } from "./queue.ts";
import type { Press } from "./requests.ts";

export interface Listener {
  lookAt(target: Target, press?: Press): void;
  /** The open pull requests at a commit, where a delivery names none. */
  lookAtCommit(installationId: number, repository: Repository, head: string, recheckedBy?: string): void;
  /** A merge queue waits for every required check, the App's too. */
  passGroup(installationId: number, repository: Repository, head: string): void;
}

interface Payload {
  installation?: { id: number } | null;
  repository?: { name: string; owner: { login: string } | null };
}

function repositoryOf({ repository }: Payload): Repository {
  return { owner: repository?.owner?.login ?? "", repo: repository?.name ?? "" };
}

export function listen(probot: Probot, listener: Listener): void {
  function look(payload: Payload, number: number | undefined, press?: Press): void {
    if (!payload.installation || number === undefined) return;
    listener.lookAt({ installationId: payload.installation.id, repository: repositoryOf(payload), number }, press);
  }

  probot.on(
    ["pull_request.opened", "pull_request.closed", "pull_request.reopened", "pull_request.synchronize"],
    ({ payload }) => look(payload, payload.number),
  );
  probot.on("pull_request.edited", ({ payload }) => {
    if (payload.changes.base) look(payload, payload.number);
  });
  probot.on("issue_comment.created", ({ payload }) => {
    if (payload.issue.pull_request && isCommand(payload.comment.body)) look(payload, payload.issue.number);
  });
  probot.on("pull_request_review_comment.created", ({ payload }) => {
    if (isCommand(payload.comment.body)) look(payload, payload.pull_request.number);
  });
  probot.on("check_run.requested_action", ({ payload }) => {
    const patch = patchOfButton(payload.requested_action?.identifier ?? "");
    const number = pullNumberOf(payload.check_run.external_id);
    if (patch) look(payload, number, { name: "apply", patch, author: payload.sender.login });
  });
  probot.on("check_run.rerequested", ({ payload }) => {
    const { id: checkId, external_id } = payload.check_run;
    look(payload, pullNumberOf(external_id), { name: "recheck", checkId, author: payload.sender.login });
  });
  // "Re-run all checks" names no check run, and no pull request of a fork.
  probot.on("check_suite.rerequested", ({ payload }) => {
    const { installation, check_suite, sender } = payload;
    if (installation) listener.lookAtCommit(installation.id, repositoryOf(payload), check_suite.head_sha, sender.login);
  });
  probot.on(["workflow_run.in_progress", "workflow_run.completed"], ({ payload }) => {
    const { path, event, head_sha, head_repository, pull_requests } = payload.workflow_run;
    if (!payload.installation || event !== "pull_request" || !isOurWorkflow(path)) return;
    if (head_repository?.id === payload.repository.id && pull_requests.length > 0) {
      for (const pull of pull_requests) look(payload, pull?.number);
    } else {
      listener.lookAtCommit(payload.installation.id, repositoryOf(payload), head_sha);
    }
  });
  probot.on("merge_group.checks_requested", ({ payload }) => {
    if (payload.installation)
      listener.passGroup(payload.installation.id, repositoryOf(payload), payload.merge_group.head_sha);
  });
}
