/** No hook sees a rebase or a cherry-pick, so a push is checked as a whole, whatever is known of its commits. */
import { text } from "node:stream/consumers";
import { emptyTree, findCommit, openRepository, type Repository } from "../../change/repository.ts";
import { reaches } from "../../finding/finding.ts";
import { wasCutShort } from "../../finding/report.ts";
import { printReport } from "../print-report.ts";
import { say } from "../terminal.ts";
import { deadlineOf } from "../time-budget.ts";
import { reviewTrees } from "./review-trees.ts";

/** What the commits that no remote has are built on; nothing if there are no such commits. */
async function baseOf(repository: Repository, commit: string, replaced: string): Promise<string | undefined> {
  const known = await findCommit(repository, replaced);
  const listed = await repository.git([
    "rev-list",
    "--boundary",
    commit,
    "--not",
    "--remotes",
    ...(known ? [known] : []),
    "--",
  ]);
  if (listed === "") return undefined;
  const parents = [...listed.matchAll(/^-(\w+)/gm)].map(([, id]) => id as string);
  if (parents.length === 0) return emptyTree(repository);
  const latest = (await repository.git(["merge-base", "--independent", ...parents])).trim().split("\n");
  // After a merge from another branch, what that brought is no part of this one's change.
  return latest.find((id) => id !== known) ?? latest[0];
}

/** Returns the exit status. All the refs share one time budget. */
export async function checkBeforePush(python: string | undefined): Promise<number> {
  const repository = await openRepository(process.cwd());
  const checked = new Set<string>();
  // Git writes `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID`, with zeros for a ref that is absent.
  for (const line of (await text(process.stdin)).split("\n").filter(Boolean)) {
    const [pushed = "", ref = "", replaced = ""] = line.split(" ").slice(-3);
    const tree = await findCommit(repository, pushed);
    const base = tree && !checked.has(tree) && (await baseOf(repository, tree, replaced));
    if (!tree || !base) continue;
    checked.add(tree);
    const report = await reviewTrees(repository, { base, tree, python }, (limits, llm) => deadlineOf({}, limits, llm));
    await printReport(report, { format: "text", hook: true });
    if (reaches(report.findings, "error")) {
      say(`the commits for ${ref} have an error; commit a fix, or skip this check with \`git push --no-verify\``);
      return 1;
    }
    if (wasCutShort(report)) {
      say("the rest of this push was not checked; give it more time with `limits.run-seconds`");
      break;
    }
  }
  return 0;
}
