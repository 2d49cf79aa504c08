/** What people ask of the App. A request is open until a marked comment answers it, so a lost delivery loses none. */
import { type GitHub, statusOf } from "../github/client.ts";
import type { Command } from "../github/commands.ts";
import { keyOf, patchDigest } from "../github/identity.ts";
import { readMarker, withMarker } from "../github/markers.ts";
import { combinedEdits } from "../github/patches.ts";
import { type History, keyNamedBy } from "../github/post/history.ts";
import { offeredFindings } from "../github/post/publish.ts";
import { type Comment, canWrite, pullParameters } from "../github/pull-request.ts";
import type { RemoteTree } from "../github/remote-tree.ts";
import type { SummaryView } from "../github/render/summary.ts";
import { UserError } from "../support/errors.ts";
import { commitEdits, HEAD_MOVED, refusalOf, wasCommitted } from "./apply.ts";
import type { OpenPull } from "./pull.ts";
import type { Run } from "./traced-review.ts";

const OPEN_FOR_MS = 24 * 60 * 60 * 1000;

/** A press of a check run's button. GitHub keeps no record of one, so it travels with its delivery. */
export type Press = { author: string } & ({ name: "apply"; patch: string } | { name: "recheck"; checkId: number });

export interface Request {
  id: string;
  name: "apply" | "recheck";
  author: string;
  /** The patch on the button that was pressed. */
  patch?: string;
  command?: Command;
}

export async function openRequests(
  github: GitHub,
  pull: OpenPull,
  asked: { commands: readonly Command[]; presses: readonly Press[] },
  ownComments: readonly Comment[],
): Promise<Request[]> {
  const requests: Request[] = [];
  for (const command of asked.commands) {
    const { name, comment } = command;
    if (name === "ignore" || Date.now() - Date.parse(comment.createdAt) > OPEN_FOR_MS) continue;
    requests.push({ id: `${comment.kind}-comment-${comment.id}`, name, author: comment.author, command });
  }
  for (const press of asked.presses) {
    const id = press.name === "apply" ? `button-${press.patch}` : `rerun-${press.checkId}`;
    const isNew = !requests.some((request) => request.id === id);
    if (isNew && (await canWrite(github, pull.repository, press.author))) requests.push({ id, ...press });
  }
  const answered = new Set(ownComments.map(({ body }) => readMarker("answer", body)?.to));
  return requests.filter(({ id }) => !answered.has(id));
}

export async function answer(github: GitHub, pull: OpenPull, { id, command }: Request, text: string): Promise<void> {
  const body = withMarker("answer", { to: id }, text);
  if (command?.comment.kind === "review") {
    const comment_id = command.comment.replyTo ?? command.comment.id;
    try {
      await github.rest.pulls.createReplyForReviewComment({ ...pullParameters(pull), comment_id, body });
      return;
    } catch (error) {
      // The thread may be gone, and the conversation will do.
      if (statusOf(error) !== 404 && statusOf(error) !== 422) throw error;
    }
  }
  await github.rest.issues.createComment({ ...pull.repository, issue_number: pull.number, body });
}

/** Starts the workflow again, and returns the answer. */
export async function recheck(github: GitHub, pull: OpenPull, request: Request, run: Run | undefined): Promise<string> {
  if (!run) return "The static checks are up to date. This commit has no workflow run to start again.";
  const askedAt = request.command?.comment.createdAt;
  if (!run.finished || (askedAt && Date.parse(run.startedAt) > Date.parse(askedAt))) return "Checking again.";
  try {
    await github.rest.actions.reRunWorkflow({ ...pull.repository, run_id: run.id });
    return "Checking again.";
  } catch (error) {
    if (statusOf(error) !== 403) throw error;
    return "GitHub refused to start the workflow again. Re-run it from the Actions tab, or push a commit.";
  }
}

interface Offer {
  pull: OpenPull;
  head: RemoteTree;
  history: History;
  view: SummaryView;
}

/** The edits that were on show when the request was made. Throws the reason if those cannot be committed. */
function requestedEdits({ pull, head, history, view }: Offer, { command, patch }: Request) {
  const key = command && keyNamedBy(command, history.findings);
  const named = view.findings.filter((finding) => !key || keyOf(finding) === key);
  const offered = offeredFindings(view);
  const { ledger, comment: summary } = history.summary ?? {};
  // The summary names the head and the patch, so it is rewritten whenever either changes.
  const seen = !command || (summary && Date.parse(summary.updatedAt) < Date.parse(command.comment.createdAt));
  if (ledger && (!seen || ledger.head !== pull.head)) throw new UserError(HEAD_MOVED);

  const edits = combinedEdits(offered.filter((finding) => named.includes(finding)));
  if (edits.length === 0) {
    const reasons = named.filter(({ fix }) => fix).map((finding) => refusalOf(pull, head, finding));
    throw new UserError(reasons.find(Boolean) ?? "there is no patch to apply");
  }
  if ((patch ?? ledger?.patch) !== patchDigest(pull.head, combinedEdits(offered))) throw new UserError(HEAD_MOVED);
  return edits;
}

/** Commits what was asked for if it may, and returns the answer. */
export async function apply(github: GitHub, offer: Offer, request: Request): Promise<string> {
  const { pull, head } = offer;
  try {
    if (await wasCommitted(github, pull, request.id)) return `Applied in ${pull.head.slice(0, 7)}.`;
    const commit = await commitEdits(github, pull, head, requestedEdits(offer, request), request);
    return `Applied in ${commit.slice(0, 7)}.`;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `Nothing was applied: ${error.message}.`;
  }
}
