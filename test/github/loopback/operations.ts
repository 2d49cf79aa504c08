/** The REST operations, by their ids in the OpenAPI description, with the refusals that it does not express. */
import { APP, type Check, type Comment, now, type Pull, REPOSITORY, type State, type User } from "./state.ts";

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

/** A list that the server cuts into pages. Some come wrapped in an object. */
export class Paged {
  constructor(
    readonly items: unknown[],
    readonly wrapper?: string,
    readonly beside: object = {},
  ) {}
}

export interface Call {
  state: State;
  user: User;
  parameters: Record<string, string>;
  // biome-ignore lint/suspicious/noExplicitAny: it was checked against the operation's schema.
  body: any;
}

function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, "Not Found");
  return value;
}

function pullOf({ state, parameters }: Call): Pull {
  return found(state.pulls.find(({ number }) => number === Number(parameters.pull_number ?? parameters.issue_number)));
}

function commentOf({ state, parameters }: Call, onLine: boolean): Comment {
  return found(state.comments.find(({ id, path }) => id === Number(parameters.comment_id) && Boolean(path) === onLine));
}

function bodyOf({ body }: { body: string }): string {
  if (body.length > 65_536) throw new Refusal(422, "Body is too long (maximum is 65536 characters)");
  return body;
}

/** GitHub's description has no null for an outdated comment's line. */
const sent = (comment: Comment): Comment => ({ ...comment, line: comment.line ?? undefined });

function commentsOf(call: Call, onLine: boolean): Paged {
  const { number } = pullOf(call);
  return new Paged(
    call.state.comments.filter(({ pull, path }) => pull === number && Boolean(path) === onLine).map(sent),
  );
}

function edit(call: Call, onLine: boolean): Comment {
  const comment = commentOf(call, onLine);
  if (comment.user.login !== call.user.login) throw new Refusal(403, "Resource not accessible by integration");
  return sent(Object.assign(comment, { body: bodyOf(call.body), updated_at: now() }));
}

interface Draft {
  path: string;
  body: string;
  line: number;
  start_line?: number;
}

function checkAnchor(state: State, pull: Pull, commit: string, { path, line, start_line }: Draft): void {
  if (start_line !== undefined && start_line >= line) throw new Refusal(422, "start_line must precede the end line");
  if (state.oversized.has(path)) throw new Refusal(422, "Diff entry is too large");
  const patch = state.git.diff(pull.base.sha, commit).find(({ filename }) => filename === path)?.patch ?? "";
  const isInOneHunk = [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].some(
    ([, start, count = 1]) => Number(start) <= (start_line ?? line) && line < Number(start) + Number(count),
  );
  if (!isInOneHunk) throw new Refusal(422, "Pull request review thread line must be part of the diff");
}

function createReview(call: Call) {
  const { state, user, body } = call;
  const pull = pullOf(call);
  const { commit_id = pull.head.sha, comments = [] as Draft[] } = body;
  if (body.event !== "COMMENT" || !body.body) throw new Refusal(422, "A review needs an event and a body");
  for (const draft of comments) checkAnchor(state, pull, commit_id, { ...draft, body: bodyOf(draft) });
  for (const { path, line, start_line = null, body: text } of comments) {
    const isMoved = state.git.text(commit_id, path) !== state.git.text(pull.head.sha, path);
    state.addComment(pull, user, text, { path, commit_id, ...(isMoved ? { line: null } : { line, start_line }) });
  }
  state.reviews.push({ pull: pull.number, commit_id, user, body: bodyOf(body) });
  return { id: state.nextId() };
}

function saveCheck(check: Check, { body }: Call): Check {
  const bytes = Buffer.byteLength(body.output?.summary ?? "");
  if (bytes > 65_535) throw new Refusal(422, "summary exceeds a maximum bytesize of 65535");
  return Object.assign(check, body);
}

function runOf({ state, parameters }: Call) {
  return found(state.runs.find(({ id }) => id === Number(parameters.run_id)));
}

export const OPERATIONS: Record<string, (call: Call) => unknown> = {
  "apps/get-authenticated": () => APP,
  "apps/list-installations": () => new Paged([{ id: APP.installation, suspended_at: null }]),
  "apps/create-installation-access-token": () => ({
    token: "installation-token",
    expires_at: new Date(Date.now() + 3_600_000).toISOString(),
  }),
  "apps/list-repos-accessible-to-installation": ({ state }) =>
    new Paged([{ ...REPOSITORY, open_issues_count: state.pulls.length }], "repositories"),

  "pulls/get": pullOf,
  "pulls/list": ({ state, parameters }) => {
    const open = state.pulls.filter((pull) => pull.state === "open").toReversed();
    return new Paged(parameters.sort ? open.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at)) : open);
  },
  "pulls/list-files": (call) => new Paged(call.state.git.diff(pullOf(call).base.sha, pullOf(call).head.sha)),
  "pulls/create-review": createReview,
  "pulls/list-review-comments": (call) => commentsOf(call, true),
  "pulls/update-review-comment": (call) => edit(call, true),
  "pulls/create-reply-for-review-comment": (call) => {
    const { id, path, line, in_reply_to_id } = commentOf(call, true);
    if (in_reply_to_id) throw new Refusal(422, "Replies to replies are not supported");
    return call.state.addComment(pullOf(call), call.user, bodyOf(call.body), {
      path,
      line: line ?? undefined,
      in_reply_to_id: id,
    });
  },
  "issues/list-comments": (call) => commentsOf(call, false),
  "issues/create-comment": (call) => call.state.addComment(pullOf(call), call.user, bodyOf(call.body)),
  "issues/update-comment": (call) => edit(call, false),
  "repos/get-collaborator-permission-level": ({ state, parameters }) => ({
    permission: found(state.permissions[parameters.username ?? ""]),
  }),

  "repos/compare-commits-with-basehead": ({ state, parameters }) => {
    const [base = "", head = ""] = parameters.basehead?.split("...") ?? [];
    const commits = state.git.read("rev-list", "--reverse", `${base}..${head}`).toString().match(/\w+/g) ?? [];
    const rest = {
      url: "",
      merge_base_commit: { sha: state.git.mergeBase(base, head) },
      total_commits: commits.length,
    };
    return new Paged(
      commits.map((sha) => ({ sha })),
      "commits",
      rest,
    );
  },
  "repos/download-zipball-archive": ({ parameters }) => {
    throw new Refusal(302, "Found", { location: `/archives/${parameters.ref}` });
  },
  "git/get-tree": ({ state, parameters: { tree_sha = "", recursive } }) => {
    const tree = state.git.entries(tree_sha, Boolean(recursive));
    const truncated = state.truncatesTrees && tree.some(({ path }) => path.includes("/"));
    return { truncated, tree: truncated ? tree.slice(0, 1) : tree };
  },
  "git/get-blob": ({ state, parameters: { file_sha = "" } }) => ({
    encoding: "base64",
    content: state.git.read("cat-file", "blob", file_sha).toString("base64").replace(/.{60}/g, "$&\n"),
  }),
  "git/get-commit": ({ state, parameters: { commit_sha = "" } }) => ({
    message: state.git.read("log", "-1", "--format=%B", commit_sha).toString(),
  }),

  "checks/list-for-ref": ({ state, parameters: { ref, check_name } }) =>
    new Paged(
      state.checks.filter(({ head_sha, name }) => head_sha === ref && name === (check_name ?? name)),
      "check_runs",
    ),
  "checks/create": (call) => {
    const blank = { id: call.state.nextId(), app: APP, conclusion: null, output: { title: null, summary: null } };
    call.state.checks.push(saveCheck(blank as unknown as Check, call));
    return call.state.checks.at(-1);
  },
  "checks/update": (call) =>
    saveCheck(found(call.state.checks.find(({ id }) => id === Number(call.parameters.check_run_id))), call),

  "actions/list-workflow-runs-for-repo": ({ state, parameters: { head_sha, event } }) =>
    new Paged(
      state.runs.filter((run) => run.head_sha === head_sha && run.event === event).map(({ artifacts, ...run }) => run),
      "workflow_runs",
    ),
  "actions/list-workflow-run-artifacts": (call) =>
    new Paged(
      runOf(call).artifacts.map(({ zip, ...artifact }) => artifact),
      "artifacts",
    ),
  "actions/download-artifact": ({ parameters }) => {
    throw new Refusal(302, "Found", { location: `/downloads/${parameters.artifact_id}` });
  },
  "actions/re-run-workflow": (call) => {
    const run = runOf(call);
    if (run.status !== "completed") throw new Refusal(403, "This workflow is already running");
    Object.assign(run, { status: "queued", conclusion: null, run_attempt: run.run_attempt + 1, run_started_at: now() });
    return {};
  },
};
