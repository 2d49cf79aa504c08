import { unmetDemands } from "../finding/demands.ts";
import { type Finding, reaches } from "../finding/finding.ts";
import type { Report } from "../finding/report.ts";
import { statusOf } from "../github/client.ts";
import { connectTo } from "../github/connection.ts";
import type { PullRequest } from "../github/pull-request.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { checkCommits } from "./check.ts";
import { countedInGroup } from "./dismissals.ts";
import { type Context, type Inputs, readContext, readInputs } from "./inputs.ts";
import { log } from "./log.ts";
import { saveReport, showFindings } from "./outputs.ts";
import { collectReport, postReport } from "./post.ts";

interface Outcome {
  report: Report;
  head: string;
  pulls: PullRequest[];
  refusal?: string;
}

async function obtainReport(inputs: Inputs, context: Context, signal: AbortSignal): Promise<Outcome | undefined> {
  if (inputs.mode === "post") {
    if (!inputs.token) throw new UserError("`mode: post` needs the input `token`");
    return collectReport(connectTo(context.apiUrl, inputs.token), context);
  }
  if (context.event.deleted) return undefined;
  const checked = await checkCommits(inputs, context, signal);
  const number = context.event.pull_request?.number;
  return { ...checked, pulls: number ? [{ repository: context.repository, number, head: checked.head }] : [] };
}

async function run(signal: AbortSignal): Promise<number> {
  const inputs = readInputs(process.env);
  const context = readContext(process.env);
  const outcome = await obtainReport(inputs, context, signal);
  signal.throwIfAborted();
  if (!outcome) {
    log("info", "this event has nothing to review");
    return 0;
  }
  const { report, head, pulls, refusal } = outcome;
  const { owner, repo } = context.repository;
  saveReport({ ...report, run: { repository: `${owner}/${repo}`, head, shard: inputs.shard } });

  // One shard's findings are not the review: a `mode: post` job merges them all.
  const posts = inputs.mode !== "check" && inputs.shard.count === 1;
  let findings: readonly Finding[] = report.findings;
  try {
    if (inputs.token) {
      const github = connectTo(context.apiUrl, inputs.token);
      const { merge_group: group } = context.event;
      for (const pull of pulls) findings = await postReport(github, pull, report, posts);
      if (group) findings = await countedInGroup(github, context.repository, group, findings);
    }
  } finally {
    showFindings(report, findings, head);
  }
  if (refusal) throw new UserError(`no model was traced: ${refusal}`);
  // One shard runs only its share. A title that says "refactor" asks for differences, not for proof that there are none.
  const demands = { minLinesRun: inputs["min-lines-run"], expectSame: inputs["expect-same"] === "true" };
  const unmet = inputs.shard.count === 1 ? unmetDemands(report, demands) : [];
  for (const message of unmet) log("error", message);
  return unmet.length > 0 || reaches(findings, inputs["fail-on"]) ? 1 : 0;
}

/** The step of action.yml. Returns the exit status. */
export async function runAction(signal: AbortSignal): Promise<number> {
  try {
    return await run(signal);
  } catch (error) {
    const status = statusOf(error);
    if (!(error instanceof UserError) && status === undefined) throw error;
    log("error", status ? `GitHub answered ${status}: ${messageOf(error)}` : messageOf(error));
    return 2;
  }
}
