import { type SkippedCheck, TRACING } from "../finding/report.ts";
import { isConfigPath, isInstalledPath, isNotebookPath, isPythonPath } from "../source/file-kinds.ts";
import { type Hunk, hunksBetween, splitLines } from "../source/hunks.ts";
import { hasSameCode } from "../source/source-text.ts";
import { inTime } from "../support/deadline.ts";
import { UserError } from "../support/errors.ts";
import { LIMITS } from "../support/limits.ts";
import { mustPause, pause } from "../support/turns.ts";
import type { Change, FileChange } from "./change.ts";
import { memoryTree } from "./file-tree.ts";
import type { Tree } from "./tree.ts";

/** A file that may differ. `basePath` is needed only after a rename. */
export interface ChangedPath {
  path: string;
  basePath?: string;
}

/** Past the deadline the whole file counts as rewritten, and no stage will start on it. */
export async function hunksInTime(before: string, after: string): Promise<Hunk[]> {
  const search = async (): Promise<Hunk[]> => {
    if (mustPause()) await pause();
    return hunksBetween(before, after);
  };
  const whole = (): Hunk => ({
    baseStart: 1,
    baseCount: splitLines(before).length,
    headStart: 1,
    headCount: splitLines(after).length,
  });
  return (await inTime(search())) ?? [whole()];
}

/** The two texts are there if the file is to get hunks. */
interface Compared {
  file: FileChange;
  texts?: [before: string, after: string];
}

async function compare(base: Tree, head: Tree, { path, basePath = path }: ChangedPath): Promise<Compared[]> {
  if (!base.has(basePath) && !head.has(path)) return [];
  const status = !head.has(path) ? "deleted" : base.has(basePath) ? "modified" : "added";
  const file: FileChange = { path, ...(status !== "added" && { basePath }), status, hunks: [] };
  const isConfig = isConfigPath(path) && (head.size(path) ?? 0) <= LIMITS.sourceBytes;
  if (!isPythonPath(path) && !isConfig) return [{ file }];
  const [before, after] = await Promise.all([base.text(basePath), head.text(path)]);
  if (status !== "deleted" && after === undefined) return [{ file }];
  if (before !== undefined && after !== undefined && basePath === path) {
    if (isNotebookPath(path) ? hasSameCode(before, after) : before === after) return [];
  }
  return [{ file, texts: [before ?? "", after ?? ""] }];
}

function unfetched(base: Tree, head: Tree, changed: readonly string[], hasCode: boolean): SkippedCheck[] {
  const failure = base.absent?.failure ?? head.absent?.failure;
  const reason = `this partial clone lacks some files${failure ? `, and git could not fetch them (${failure})` : ""}`;
  const others = (hasCode ? (head.absent?.needed ?? []) : []).filter((path) => !changed.includes(path));
  return [
    ...changed.map((check) => ({ check, reason })),
    ...(others.length > 0 ? [{ check: `${others.length} more files that may use the change`, reason }] : []),
    ...(changed.some(isPythonPath) ? [{ check: TRACING, reason }] : []),
  ];
}

/**
 * The change from one tree to another. Without `candidates`, every file of both is compared.
 * Only Python and configuration files are read and get hunks; those whose text is the same are left out.
 */
export async function changeBetween(base: Tree, head: Tree, candidates?: readonly ChangedPath[]): Promise<Change> {
  const all = candidates ?? [...new Set([...head.paths, ...base.paths])].map((path) => ({ path }));
  const own = all.filter(({ path }) => !isInstalledPath(path) && !head.borrowed?.has(path));
  const count = own.filter(({ path }) => isPythonPath(path)).length;
  if (count > LIMITS.changedPythonFiles) {
    throw new UserError(
      `${count} Python files to check, and the limit is ${LIMITS.changedPythonFiles}: name fewer paths`,
    );
  }
  // Without its other side, a file would seem new or deleted.
  const isAbsent = ({ path, basePath = path }: ChangedPath) =>
    base.absent?.paths.has(basePath) || head.absent?.paths.has(path);
  const unread = own
    .filter(isAbsent)
    .map(({ path }) => path)
    .filter((path) => isPythonPath(path) || isConfigPath(path));
  const compared = await Promise.all(own.filter((each) => !isAbsent(each)).map((each) => compare(base, head, each)));
  const files: FileChange[] = [];
  for (const { file, texts } of compared.flat())
    files.push(texts ? { ...file, hunks: await hunksInTime(...texts) } : file);
  const skipped = unfetched(base, head, unread, count > 0);
  return { base, head, files, everything: false, ...(skipped.length > 0 && { skipped }) };
}

/** A tree as `--all` sees it. */
export async function changeOfEverything(head: Tree, paths: readonly string[] = head.paths): Promise<Change> {
  const candidates = paths.map((path) => ({ path }));
  return { ...(await changeBetween(memoryTree(), head, candidates)), everything: true };
}
