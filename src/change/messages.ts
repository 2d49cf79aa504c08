import type { Repository } from "./repository.ts";

const MOST_COMMITS = 20;

/** What the commits after `base` say of themselves, the oldest first. */
export function messagesBetween({ git }: Repository, base: string, head = "HEAD"): Promise<string> {
  const options = ["--no-merges", "--reverse", `--max-count=${MOST_COMMITS}`, "--format=%B", "--no-show-signature"];
  return git(["log", ...options, "--end-of-options", `${base}..${head}`, "--"]).catch(() => "");
}

/** The same for a commit or a tree. The hook has only a tree, whose commit may have been made by now. */
export async function messagesUpTo(repository: Repository, base: string, tree: string): Promise<string> {
  if ((await repository.git(["cat-file", "-t", tree])).trim() === "commit")
    return messagesBetween(repository, base, tree);
  const latest = await repository.git(["log", "--max-count=1", "--format=%T%B", "--no-show-signature"]).catch(() => "");
  return latest.startsWith(tree) ? latest.slice(tree.length) : "";
}
