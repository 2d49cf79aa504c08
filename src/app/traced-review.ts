/** What the repository's workflow has to say about a pull request's head. */
import QuickLRU from "quick-lru";
import type { Tree } from "../change/tree.ts";
import type { Report } from "../finding/report.ts";
import type { GitHub } from "../github/client.ts";
import { fetchRunReport } from "../github/runs/artifacts.ts";
import { RefusedReport } from "../github/runs/run-report.ts";
import { untraced } from "../github/runs/skips.ts";
import { isOurWorkflow } from "../github/runs/workflow.ts";
import type { OpenPull } from "./pull.ts";

export interface Run {
  id: number;
  attempt: number;
  startedAt: string;
  finished: boolean;
  conclusion: string | null;
}

const reports = new QuickLRU<string, Report>({ maxSize: 100 });

/** The newest run that the API, and not a delivery, says is of this repository, workflow and head. */
export async function findRun(github: GitHub, pull: OpenPull): Promise<Run | undefined> {
  const parameters = { ...pull.repository, head_sha: pull.head, event: "pull_request", per_page: 100 };
  const [run] = (await github.paginate(github.rest.actions.listWorkflowRunsForRepo, parameters))
    .filter((each) => isOurWorkflow(each.path) && each.event === "pull_request" && each.head_sha === pull.head)
    .filter((each) => each.repository.id === pull.repositoryId && each.head_repository?.id === pull.headRepositoryId)
    .toSorted((a, b) => b.id - a.id);
  return (
    run && {
      id: run.id,
      attempt: run.run_attempt ?? 1,
      startedAt: run.run_started_at ?? run.created_at,
      // A fork's run that awaits approval counts as completed.
      finished: run.status === "completed" && run.conclusion !== "action_required",
      conclusion: run.conclusion,
    }
  );
}

/** The finished run's report, or one that says why there is none. */
export async function tracedReview(github: GitHub, pull: OpenPull, run: Run, head: Tree): Promise<Report> {
  const name = `${pull.repositoryId}/${run.id}/${run.attempt}`;
  try {
    const report = reports.get(name) ?? (await fetchRunReport(github, pull, run.id, head));
    if (!report) return untraced(`the workflow ended (${run.conclusion}) without uploading a report`);
    reports.set(name, report);
    return report;
  } catch (error) {
    if (!(error instanceof RefusedReport)) throw error;
    const refused = untraced(`the workflow's report was refused: ${error.message}`);
    reports.set(name, refused);
    return refused;
  }
}
