import { text } from "node:stream/consumers";
import { openRepository, type Repository } from "../../change/repository.ts";
import { reaches } from "../../finding/finding.ts";
import { renderTerminal } from "../../report/terminal.ts";
import { say, wantsColour } from "../terminal.ts";
import { deadlineOf } from "../time-budget.ts";
import { showFinished } from "./hand-over.ts";
import { type Entry, entriesOf } from "./records.ts";
import { reviewTrees } from "./review-trees.ts";

/** The oldest of the commits that no remote has whose check is unfinished, or found an error. */
async function firstInDoubt({ root, git }: Repository, pushed: string): Promise<Entry | undefined> {
  const entries = entriesOf(root, "waiting", "running", "finished", "shown").filter(
    ({ report }) => !report || reaches(report.findings, "error"),
  );
  if (entries.length === 0) return undefined;
  const trees = await git(["log", "--reverse", "--format=%T", "--no-show-signature", pushed, "--not", "--remotes"]);
  return trees.split("\n").flatMap((tree) => entries.filter((entry) => entry.tree === tree))[0];
}

/** A later commit may have mended the error, so all from that commit on is checked as one change. Returns the exit status. */
export async function checkBeforePush(): Promise<number> {
  const repository = await openRepository(process.cwd());
  // Git writes `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID`, with zeros for a ref that is being deleted.
  const pushed = new Set((await text(process.stdin)).split("\n").map((line) => line.split(" ")[1] ?? ""));
  for (const commit of [...pushed].filter((id) => /[1-9a-f]/.test(id))) {
    const entry = await firstInDoubt(repository, commit);
    if (!entry) continue;
    say("checking the commits that went in with an unfinished check");
    const report = await reviewTrees(repository, { ...entry, tree: commit }, (limits) => deadlineOf({}, limits));
    process.stdout.write(renderTerminal(report, { colour: wantsColour() }));
    if (reaches(report.findings, "error")) return 1;
  }
  await showFinished(repository);
  return 0;
}
