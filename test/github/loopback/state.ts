/** One repository as GitHub holds it, and what people and runners do to it. */
import { zipSync } from "fflate";
import { hunksBetween, lineInBase } from "../../../src/source/hunks.ts";
import { BareRepository, type Contents } from "./git.ts";

export const REPOSITORY = { id: 1, name: "models", full_name: "acme/models", owner: { login: "acme" } };
export const FORK = { id: 2, name: "models", full_name: "visitor/models", owner: { login: "visitor" } };
export const APP = { id: 7, slug: "dgr-hook", installation: 70 };

export interface User {
  login: string;
  type: "User" | "Bot";
}

export interface Pull {
  number: number;
  state: "open" | "closed";
  merge_commit_sha?: string;
  updated_at: string;
  base: { ref: string; sha: string; repo: typeof REPOSITORY };
  head: { ref: string; sha: string; repo: typeof REPOSITORY };
}

export interface Comment {
  id: number;
  pull: number;
  user: User;
  body: string;
  created_at: string;
  updated_at: string;
  html_url: string;
  /** The rest is for comments on lines. */
  path?: string;
  commit_id?: string;
  line?: number | null;
  start_line?: number | null;
  in_reply_to_id?: number;
}

export interface Check {
  id: number;
  app: { id: number };
  name: string;
  head_sha: string;
  external_id?: string;
  status: string;
  conclusion: string | null;
  started_at: string;
  output: { title: string | null; summary: string | null };
  actions?: { identifier: string }[];
}

export interface Run {
  id: number;
  path: string;
  event: string;
  head_sha: string;
  status: string;
  conclusion: string | null;
  run_attempt: number;
  run_started_at: string;
  repository: typeof REPOSITORY;
  head_repository: typeof REPOSITORY;
  pull_requests: { number: number }[];
  artifacts: { id: number; name: string; size_in_bytes: number; expired: boolean; zip: Uint8Array }[];
}

/** GitHub's times count whole seconds. */
export function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

export class State {
  readonly git = new BareRepository();
  readonly pulls: Pull[] = [];
  readonly reviews: { pull: number; commit_id: string; user: User; body: string }[] = [];
  readonly checks: Check[] = [];
  readonly runs: Run[] = [];
  readonly permissions: Record<string, string> = { maintainer: "write", visitor: "read" };
  comments: Comment[] = [];
  /** The merge queue, each entry on top of the one before. */
  readonly queue: { pull: Pull; sha: string }[] = [];
  /** Whether a token may see the merge queue. */
  showsQueue = true;
  /** Files whose diff GitHub finds too large for comments, although it lists a patch. */
  readonly oversized = new Set<string>();
  /** Whether a whole tree is too large for one answer. */
  truncatesTrees = false;
  main: string;
  private lastId = 100;

  constructor(files: Contents) {
    this.main = this.git.commit("refs/heads/main", undefined, files);
  }

  nextId(): number {
    return ++this.lastId;
  }

  commitToMain(files: Contents): string {
    this.main = this.git.commit("refs/heads/main", this.main, files);
    return this.main;
  }

  openPull(files: Contents, { fork = false } = {}): Pull {
    const number = this.pulls.length + 1;
    const pull: Pull = {
      number,
      state: "open",
      updated_at: now(),
      base: { ref: "main", sha: this.main, repo: REPOSITORY },
      head: { ref: `topic-${number}`, sha: this.main, repo: fork ? FORK : REPOSITORY },
    };
    this.pulls.push(pull);
    this.push(pull, files);
    return pull;
  }

  /** Comments follow their lines, and become outdated when one of those changes. */
  push(
    pull: Pull,
    files: Contents,
    { parent = pull.head.sha, message = undefined as string | undefined } = {},
  ): string {
    const ref = pull.head.repo === FORK ? `refs/pull/${pull.number}/head` : `refs/heads/${pull.head.ref}`;
    const sha = this.git.commit(ref, parent, files, message);
    for (const comment of this.comments) {
      if (comment.pull !== pull.number || !comment.path || !comment.line) continue;
      const hunks = hunksBetween(this.git.text(sha, comment.path), this.git.text(pull.head.sha, comment.path));
      const first = comment.start_line ?? comment.line;
      const moved = Array.from({ length: comment.line - first + 1 }, (_, index) => lineInBase(hunks, first + index));
      const isIntact = moved.every((line, index) => line === (moved[0] ?? Number.NaN) + index);
      comment.line = isIntact ? moved.at(-1) : null;
      comment.start_line = isIntact && moved.length > 1 ? moved[0] : null;
    }
    pull.head.sha = sha;
    pull.base.sha = this.main;
    pull.updated_at = now();
    return sha;
  }

  /** Replaces the branch with one commit on the tip of main, as a rebase does. */
  forcePush(pull: Pull, files: Contents): string {
    return this.push(pull, files, { parent: this.main });
  }

  /** Squashes it onto the end of the merge queue, and returns the group that GitHub then announces. */
  enqueue(pull: Pull, message?: string) {
    const base_sha = this.queue.at(-1)?.sha ?? this.main;
    const head_ref = `refs/heads/gh-readonly-queue/main/pr-${pull.number}-${base_sha}`;
    const changed = this.git.diff(pull.base.sha, pull.head.sha);
    const files = changed.map(({ filename }) => [filename, this.git.text(pull.head.sha, filename)]);
    const head_sha = this.git.commit(head_ref, base_sha, Object.fromEntries(files), message);
    this.queue.push({ pull, sha: head_sha });
    return { base_sha, head_sha, base_ref: "refs/heads/main", head_ref };
  }

  mergeFirstInQueue(): void {
    for (const { pull, sha } of this.queue.splice(0, 1)) {
      this.git.run(["update-ref", "refs/heads/main", sha]);
      this.main = sha;
      Object.assign(pull, { state: "closed", merge_commit_sha: sha });
    }
  }

  addComment(pull: Pull, user: User, body: string, place: Partial<Comment> = {}): Comment {
    const id = this.nextId();
    const html_url = `https://github.example/acme/models/pull/${pull.number}#${place.path ? "discussion_r" : "issuecomment-"}${id}`;
    const comment = { id, pull: pull.number, user, body, created_at: now(), updated_at: now(), html_url, ...place };
    this.comments.push(comment);
    pull.updated_at = now();
    return comment;
  }

  /** A person's comment in the conversation, or in the thread of `thread`. */
  say(pull: Pull, login: string, body: string, thread?: Comment): Comment {
    const place = thread && { path: thread.path, line: thread.line, in_reply_to_id: thread.id };
    return this.addComment(pull, { login, type: "User" }, body, place);
  }

  /** The comments with which bots opened threads. */
  threads(pull: Pull): Comment[] {
    return this.botComments(pull).filter(({ path, in_reply_to_id }) => path && !in_reply_to_id);
  }

  botComments(pull: Pull): Comment[] {
    return this.comments.filter((comment) => comment.pull === pull.number && comment.user.type === "Bot");
  }

  summaries(pull: Pull): Comment[] {
    return this.botComments(pull).filter(({ body }) => body.startsWith("<!-- dgr-hook:1:summary"));
  }

  checkOf(pull: Pull): Check | undefined {
    return this.checks.findLast(({ head_sha }) => head_sha === pull.head.sha);
  }

  /** Presses "Commit suggestion". */
  commitSuggestion(pull: Pull, comment: Comment | undefined): string {
    const { body = "", path = "", line, start_line } = comment ?? {};
    const suggestion = /^(`{3,})suggestion\n([\s\S]*?)^\1$/m.exec(body)?.[2];
    if (suggestion === undefined || !line) throw new Error("this comment has no suggestion that can be applied");
    const lines = this.git.text(pull.head.sha, path).split(/(?<=\n)/);
    const first = start_line ?? line;
    return this.push(pull, { [path]: lines.toSpliced(first - 1, line - first + 1, suggestion).join("") });
  }

  startRun(pull: Pull, differences: Partial<Run> = {}): Run {
    const run: Run = {
      id: this.nextId(),
      path: ".github/workflows/dgr-hook.yml",
      event: "pull_request",
      head_sha: pull.head.sha,
      status: "in_progress",
      conclusion: null,
      run_attempt: 1,
      run_started_at: now(),
      repository: REPOSITORY,
      head_repository: pull.head.repo,
      pull_requests: pull.head.repo === FORK ? [] : [{ number: pull.number }],
      artifacts: [],
      ...differences,
    };
    this.runs.push(run);
    return run;
  }

  /** Ends a run that uploaded these reports, one to an artifact. */
  finishRun(run: Run, ...reports: string[]): Run {
    run.artifacts = reports.map((report, index) => {
      const zip = zipSync({ "dgr-hook.json": Buffer.from(report) });
      return {
        id: this.nextId(),
        name: `dgr-hook-report-${index + 1}`,
        size_in_bytes: zip.length,
        expired: false,
        zip,
      };
    });
    return Object.assign(run, { status: "completed", conclusion: "success" });
  }
}
