/** Git ignores environments, so a linked worktree usually has none of its own. */
import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

/** For a linked worktree, the main one; in a bare repository, which has no main one, all the others. */
export async function otherCheckouts(root: string): Promise<string[]> {
  if (!statSync(join(root, ".git"), { throwIfNoEntry: false })?.isFile()) return [];
  const listed = await promisify(execFile)("git", ["worktree", "list", "--porcelain"], { cwd: root }).catch(
    () => undefined,
  );
  const [main = "", ...linked] = listed?.stdout.split("\n\n") ?? [];
  const folders = (/^bare$/m.test(main) ? linked : [main]).flatMap((entry) => /^worktree (.*)/.exec(entry)?.[1] ?? []);
  return folders.map((folder) => resolve(folder)).filter((folder) => folder !== resolve(root));
}
