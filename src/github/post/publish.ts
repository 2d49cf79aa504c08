/** Makes a pull request's comments match a report. Running it again changes nothing. */
import type { Finding } from "../../finding/finding.ts";
import { type Report, ranNothing } from "../../finding/report.ts";
import { type GitHub, statusOf, unlessMissing } from "../client.ts";
import { patchDigest } from "../identity.ts";
import { type FindingRecord, type Ledger, withMarker, withoutMarker } from "../markers.ts";
import { combinedEdits } from "../patches.ts";
import {
  type ChangedFile,
  type Comment,
  listReviewComments,
  type PullRequest,
  pullParameters,
} from "../pull-request.ts";
import { renderClosed, renderFinding } from "../render/finding.ts";
import { renderSummary, type SummaryView, spelledOut, titleOf } from "../render/summary.ts";
import { type Anchor, anchorOf, type Diff, diffOf, suggestionAt } from "./anchors.ts";
import type { History } from "./history.ts";
import { type Plan, plan, recordOf } from "./plan.ts";

/** More than this buries the discussion and meets GitHub's limit on creating content. The summary has the rest. */
const MAX_OPEN_COMMENTS = 30;
const MAX_MARKER_LENGTH = 15_000;

export interface Posting {
  github: GitHub;
  pull: PullRequest;
  files: readonly ChangedFile[];
  history: History;
  /** Whether a check of our own can say that nothing ran. A job's tick cannot, so a comment then does. */
  hasCheck?: boolean;
  /** Whether Apply could commit a finding's patch. The Action has no Apply. */
  canApply?: (finding: Finding) => boolean;
  /** Whether the poster's own checks would miss a finding, so that their silence does not mean that it is fixed. */
  needsRun?: (finding: Finding) => boolean;
}

export interface Posted extends SummaryView {
  /** The digest of the patch that Apply would commit, if there is one. */
  patch?: string;
}

/** The findings whose patches Apply commits: those that a reader can see in full. */
export function offeredFindings(view: SummaryView): Finding[] {
  const inSummary = spelledOut(view);
  return view.findings.filter((each) => view.canApply?.(each) && (view.links?.has(each) || inSummary.has(each)));
}

function bodyOf(posting: Posting, diff: Diff, finding: Finding, anchor: Anchor | undefined): string {
  const suggestion = anchor && suggestionAt(diff, anchor, finding);
  const canApply = posting.canApply?.(finding) ?? false;
  const record = recordOf(finding, posting.needsRun?.(finding));
  return withMarker("finding", record, renderFinding(finding, { suggestion, canApply, inThread: true }));
}

async function rewrite({ github, pull }: Posting, comment: Comment, body: string): Promise<void> {
  if (body === comment.body) return;
  await unlessMissing(github.rest.pulls.updateReviewComment({ ...pull.repository, comment_id: comment.id, body }));
}

/** Posts one review with the findings that have no comment yet, and returns the address of each new comment. */
async function postReview(
  posting: Posting,
  report: Report,
  diff: Diff,
  { current }: Plan,
): Promise<[Finding, string][]> {
  const { github, pull, history } = posting;
  const room = MAX_OPEN_COMMENTS - current.filter(({ earlier }) => earlier?.comment).length;
  const drafts = current
    .filter(({ finding, earlier }) => finding.severity !== "note" && !earlier?.commented)
    .flatMap(({ finding }) => {
      const anchor = anchorOf(diff, finding);
      return anchor ? [{ finding, anchor, body: bodyOf(posting, diff, finding, anchor) }] : [];
    })
    .slice(0, Math.max(0, room));
  if (drafts.length === 0) return [];
  const findings = drafts.map(({ finding }) => finding);
  try {
    await github.rest.pulls.createReview({
      ...pullParameters(pull),
      commit_id: pull.head,
      event: "COMMENT",
      body: `dgr-hook found ${titleOf(findings, report)}.`,
      comments: drafts.map(({ anchor: { path, line, endLine }, body }) => ({
        path,
        body,
        line: endLine,
        side: "RIGHT",
        ...(line < endLine ? { start_line: line, start_side: "RIGHT" } : {}),
      })),
    });
  } catch (error) {
    // One refused anchor loses the whole review. The summary then spells these findings out.
    if (statusOf(error) === 422) return [];
    throw error;
  }
  const known = new Set(history.findings.map(({ comment }) => comment?.id));
  const added = (await listReviewComments(github, pull)).filter(({ id }) => !known.has(id));
  return drafts.flatMap(({ finding, body }): [Finding, string][] => {
    const comment = added.find((each) => each.body === body);
    return comment ? [[finding, comment.url]] : [];
  });
}

function verdictOf(state: FindingRecord["state"], head: string): string {
  if (state === "ignored") return "**Dismissed.** It will not be reported again on this pull request.";
  if (state === "fixed") return `**Fixed** as of ${head.slice(0, 7)}.`;
  return `**Replaced** as of ${head.slice(0, 7)}: this code has a newer finding.`;
}

async function postSummary(posting: Posting, report: Report, view: Posted, entries: Ledger["findings"]): Promise<void> {
  const { github, pull, history } = posting;
  const ledger = { head: pull.head, patch: view.patch, ignored: [...history.ignored], findings: entries };
  while (ledger.findings.length > 0 && withMarker("summary", ledger, "").length > MAX_MARKER_LENGTH) {
    ledger.findings = ledger.findings.slice(0, Math.floor(ledger.findings.length * 0.8));
  }
  const body = withMarker("summary", ledger, renderSummary(report, view));
  const existing = history.summary?.comment;
  if (existing) {
    if (existing.body === body) return;
    await unlessMissing(github.rest.issues.updateComment({ ...pull.repository, comment_id: existing.id, body }));
  } else if (view.findings.some(({ severity }) => severity !== "note") || (!posting.hasCheck && ranNothing(report))) {
    await github.rest.issues.createComment({ ...pull.repository, issue_number: pull.number, body });
  }
}

/** How things stand before anything is written. */
export function viewOf({ pull, canApply }: Pick<Posting, "pull" | "canApply">, { current, others }: Plan): SummaryView {
  return {
    head: pull.head,
    findings: current.map(({ finding }) => finding),
    links: new Map(
      current.flatMap(({ finding, earlier }) => (earlier?.comment ? [[finding, earlier.comment.url]] : [])),
    ),
    earlier: others.map(({ earlier, state }) => ({ ...earlier.record, state })),
    canApply,
  };
}

export async function publish(posting: Posting, report: Report): Promise<Posted> {
  const diff = diffOf(posting.files);
  const steps = plan(report, posting.history);
  const before = viewOf(posting, steps);
  const links = new Map([...(before.links ?? []), ...(await postReview(posting, report, diff, steps))]);

  for (const { finding, earlier } of steps.current) {
    if (!earlier?.comment) continue;
    const { range, path = "" } = earlier.comment;
    await rewrite(posting, earlier.comment, bodyOf(posting, diff, finding, range && { path, ...range }));
  }
  for (const { earlier, state } of steps.others) {
    const { comment, record } = earlier;
    if (!comment || state === record.state) continue;
    const closed = renderClosed(verdictOf(state, posting.pull.head), withoutMarker(comment.body));
    await rewrite(posting, comment, withMarker("finding", { ...record, state }, closed));
  }

  const view: Posted = { ...before, links };
  const edits = combinedEdits(offeredFindings(view));
  if (edits.length > 0) view.patch = patchDigest(posting.pull.head, edits);
  await postSummary(posting, report, view, [
    ...steps.current.map(({ finding, earlier }) => ({
      ...recordOf(finding, posting.needsRun?.(finding)),
      commented: links.has(finding) || (earlier?.commented ?? false),
    })),
    ...steps.others.map(({ earlier, state }) => ({ ...earlier.record, state, commented: earlier.commented })),
  ]);
  return view;
}
