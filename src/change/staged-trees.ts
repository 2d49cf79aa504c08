import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { emptyTree, findCommit, type Repository } from "./repository.ts";

/** Ids by which the staged change can be read after the commit. The objects written are those that it will write. */
export async function stagedTrees(repository: Repository): Promise<{ base: string; tree: string }> {
  const { root, git, environment } = repository;
  const base = (await findCommit(repository, "HEAD")) ?? (await emptyTree(repository));
  const index = resolve(root, (await git(["rev-parse", "--git-path", "index"])).replace(/\n$/, ""));
  const folder = mkdtempSync(join(tmpdir(), "dgr-index-"));
  try {
    // `write-tree` also updates the index that it reads.
    const env = { ...environment, GIT_INDEX_FILE: join(folder, "index") };
    copyFileSync(index, env.GIT_INDEX_FILE);
    return { base, tree: execFileSync("git", ["write-tree"], { cwd: root, env, encoding: "utf8" }).trim() };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
