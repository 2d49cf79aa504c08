import { UserError } from "../support/errors.ts";
import type { Change } from "./change.ts";
import { type ChangedPath, changeBetween, changeOfEverything } from "./change-between.ts";
import { memoryTree } from "./file-tree.ts";
import { commitTree, indexTree, untrackedPaths, workTree } from "./git-trees.ts";
import { isPartialClone } from "./partial-clone.ts";
import { findCommit, type Repository, records } from "./repository.ts";

/** With none of `base`, `head` and `all`: the staged change. */
export interface ChangeRequest {
  /** Compare with the merge base of this ref and head. */
  base?: string;
  /** A commit to check in place of the work tree. */
  head?: string;
  all?: boolean;
  /** Files or folders, relative to the repository, to which the change is narrowed. */
  paths?: readonly string[];
}

type Filter = (path: string) => boolean;

function isUnder(path: string, named: string): boolean {
  return named === "" || path === named || path.startsWith(`${named}/`);
}

async function isShallow(repository: Repository): Promise<boolean> {
  return (await repository.git(["rev-parse", "--is-shallow-repository"])).trim() === "true";
}

const SHALLOW_ADVICE =
  "; this clone is shallow, so run `git fetch --unshallow` (in actions/checkout: `fetch-depth: 0`)";

async function requireCommit(repository: Repository, name: string): Promise<string> {
  const commit = await findCommit(repository, name);
  if (commit) return commit;
  throw new UserError(
    `\`${name}\` is not a commit in this repository${(await isShallow(repository)) ? SHALLOW_ADVICE : ""}`,
  );
}

async function mergeBase(repository: Repository, base: string, head: string): Promise<string> {
  const commits = [await requireCommit(repository, base), await requireCommit(repository, head)];
  // During a merge, the work tree already holds the other branch too.
  const merging = head === "HEAD" ? await findCommit(repository, "MERGE_HEAD") : undefined;
  const commit = (await repository.git(["merge-base", ...commits, ...(merging ? [merging] : [])])).trim();
  if (commit) return commit;
  throw new UserError(
    `\`${base}\` and \`${head}\` share no history${(await isShallow(repository)) ? SHALLOW_ADVICE : ""}`,
  );
}

async function changedPaths(repository: Repository, command: string, sides: string[]): Promise<ChangedPath[]> {
  const list = (renames: string) =>
    repository.git([command, "-r", "-z", "--name-status", renames, "--ignore-submodules", ...sides, "--"]);
  const listed = await list("--find-renames").catch(async (error) => {
    // A file that was renamed and edited is known by its content, which a partial clone may be unable to fetch.
    if (await isPartialClone(repository)) return list("--find-renames=100%");
    throw error;
  });
  const fields = records(listed);
  const changed: ChangedPath[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const basePath = fields[index]?.startsWith("R") ? fields[++index] : undefined;
    changed.push({ path: fields[index + 1] ?? "", basePath });
  }
  return changed;
}

function narrowed(changed: ChangedPath[], wanted: Filter): ChangedPath[] {
  return changed.filter(({ path, basePath }) => wanted(path) || (basePath !== undefined && wanted(basePath)));
}

async function stagedChange(repository: Repository, last: Promise<string | undefined>, wanted: Filter) {
  const [base, head, changed] = await Promise.all([
    last.then((commit) => (commit ? commitTree(repository, commit) : memoryTree())),
    indexTree(repository),
    last.then((commit) => (commit ? changedPaths(repository, "diff-index", ["--cached", commit]) : undefined)),
  ]);
  return changeBetween(base, head, narrowed(changed ?? head.paths.map((path) => ({ path })), wanted));
}

async function changeSince(repository: Repository, from: string, to: string | undefined, wanted: Filter) {
  const [base, head, changed, untracked] = await Promise.all([
    commitTree(repository, from),
    to ? commitTree(repository, to) : workTree(repository),
    to ? changedPaths(repository, "diff-tree", [from, to]) : changedPaths(repository, "diff-index", [from]),
    to ? [] : untrackedPaths(repository),
  ]);
  const listed = new Set(changed.map(({ path }) => path));
  const added = untracked.filter((path) => !listed.has(path)).map((path) => ({ path }));
  return changeBetween(base, head, narrowed([...changed, ...added], wanted));
}

export function changeOfTrees(repository: Repository, base: string, head: string): Promise<Change> {
  return changeSince(repository, base, head, () => true);
}

async function chooseChange(repository: Repository, request: ChangeRequest, wanted: Filter): Promise<Change> {
  const head = request.head === undefined ? undefined : await requireCommit(repository, request.head);
  if (request.base === "HEAD" && !request.all && !head && !(await findCommit(repository, "HEAD"))) {
    // Before the first commit, every file is new.
    const tree = await workTree(repository);
    const added = tree.paths.filter(wanted).map((path) => ({ path }));
    return changeBetween(memoryTree(), tree, added);
  }
  if (request.base !== undefined && !request.all) {
    return changeSince(repository, await mergeBase(repository, request.base, request.head ?? "HEAD"), head, wanted);
  }
  if (!request.all && !head) {
    const finding = findCommit(repository, "HEAD");
    const [last, staged] = await Promise.all([finding, stagedChange(repository, finding, wanted)]);
    if (staged.files.length > 0 || !request.paths?.length) return staged;
    // Whoever names a file wants it checked: its unstaged edits if it has any, else all of it.
    const unstaged = last && (await changeSince(repository, last, undefined, wanted));
    if (unstaged && unstaged.files.length > 0) return unstaged;
  }
  const tree = head ? await commitTree(repository, head) : await workTree(repository);
  return changeOfEverything(tree, tree.paths.filter(wanted));
}

/** Reads a change without writing to the index or the work tree. */
export async function readChange(repository: Repository, request: ChangeRequest = {}): Promise<Change> {
  const { paths = [] } = request;
  const wanted: Filter = (path) => paths.length === 0 || paths.some((named) => isUnder(path, named));
  const change = await chooseChange(repository, request, wanted);
  const known = [change.head, change.base];
  const unknown = paths.find(
    (named) => named && !known.some((tree) => tree.paths.some((path) => isUnder(path, named))),
  );
  if (unknown) throw new UserError(`no file to check at ${unknown}: it does not exist, is ignored or is not staged`);
  return change;
}
