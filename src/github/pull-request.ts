import { messageOf } from "../support/errors.ts";
import { type GitHub, type Repository, statusOf, unlessMissing } from "./client.ts";

/** A pull request at the commit that was analysed. */
export interface PullRequest {
  repository: Repository;
  number: number;
  head: string;
}

export interface ChangedFile {
  filename: string;
  previous_filename?: string;
  status: string;
  /** Absent for a binary or oversized file. */
  patch?: string;
}

export interface Comment {
  id: number;
  kind: "review" | "issue";
  author: string;
  byBot: boolean;
  body: string;
  createdAt: string;
  updatedAt: string;
  url: string;
  /** The first comment of the thread, for a reply. */
  replyTo?: number;
  path?: string;
  /** Where a review comment now stands. An outdated one stands nowhere. */
  range?: { line: number; endLine: number };
}

export function pullParameters({ repository, number }: PullRequest): Repository & { pull_number: number } {
  return { ...repository, pull_number: number };
}

/** Nothing where GitHub gives up on the diff, as it does on a huge one. */
export async function listFiles(github: GitHub, pull: PullRequest): Promise<ChangedFile[] | undefined> {
  try {
    return await github.paginate(github.rest.pulls.listFiles, { ...pullParameters(pull), per_page: 100 });
  } catch (error) {
    // It has said so with the status 500 too.
    if (statusOf(error) === 422 || messageOf(error).includes("diff is taking too long")) return undefined;
    throw error;
  }
}

/** Whether the pull request is still open at the commit that was analysed. */
export async function isCurrent(github: GitHub, pull: PullRequest): Promise<boolean> {
  const { data } = await github.rest.pulls.get(pullParameters(pull));
  return data.state === "open" && data.head.sha === pull.head;
}

interface RawComment {
  id: number;
  user: { login: string; type: string } | null;
  body?: string;
  created_at: string;
  updated_at: string;
  html_url: string;
}

function commentOf(kind: Comment["kind"], raw: RawComment): Comment {
  return {
    id: raw.id,
    kind,
    author: raw.user?.login ?? "",
    byBot: raw.user?.type === "Bot",
    body: raw.body ?? "",
    createdAt: raw.created_at,
    updatedAt: raw.updated_at,
    url: raw.html_url,
  };
}

export async function listReviewComments(github: GitHub, pull: PullRequest): Promise<Comment[]> {
  const all = await github.paginate(github.rest.pulls.listReviewComments, { ...pullParameters(pull), per_page: 100 });
  return all.map((raw) => ({
    ...commentOf("review", raw),
    replyTo: raw.in_reply_to_id ?? undefined,
    path: raw.path,
    range: raw.line ? { line: raw.start_line ?? raw.line, endLine: raw.line } : undefined,
  }));
}

/** The comments on lines, then those of the conversation, each oldest first. */
export async function listComments(github: GitHub, pull: PullRequest): Promise<Comment[]> {
  const onLines = await listReviewComments(github, pull);
  const parameters = { ...pull.repository, issue_number: pull.number, per_page: 100 };
  const conversation = await github.paginate(github.rest.issues.listComments, parameters);
  return [...onLines, ...conversation.map((raw) => commentOf("issue", raw))];
}

export async function canWrite(github: GitHub, repository: Repository, username: string): Promise<boolean> {
  const response = await unlessMissing(github.rest.repos.getCollaboratorPermissionLevel({ ...repository, username }));
  return ["admin", "write"].includes(response?.data.permission ?? "");
}

/** The open pull requests at a commit. A run's own list of them is empty for a fork. */
export async function pullsAt(github: GitHub, repository: Repository, head: string): Promise<PullRequest[]> {
  const open = await github.paginate(github.rest.pulls.list, { ...repository, state: "open", per_page: 100 });
  return open.filter((pull) => pull.head.sha === head).map(({ number }) => ({ repository, number, head }));
}
