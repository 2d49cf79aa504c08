/** The hook's side: it leaves what was cut off to a background process, and shows what that found. */
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../change/repository.ts";
import { stagedTrees } from "../../change/staged-trees.ts";
import { type Finding, reaches } from "../../finding/finding.ts";
import { MODELS_REVIEW, type Report, ranNothing } from "../../finding/report.ts";
import { summaryOf } from "../../report/plain-text.ts";
import { renderTerminal } from "../../report/terminal.ts";
import { packageRoot } from "../../support/locations.ts";
import { mayBeResident } from "../../trace/resident.ts";
import { say } from "../terminal.ts";
import { drop, entriesOf, store, type Unfinished, unattended } from "./records.ts";

const RECENT_COMMITS = 200;

function startProcess({ root, environment }: Repository): void {
  // That index is gone once the commit is made.
  const { GIT_INDEX_FILE: _, ...env } = environment;
  const launcher = join(packageRoot, "bin/dgr-hook.js");
  spawn(process.execPath, [launcher, "finish"], { cwd: root, env, detached: true, stdio: "ignore" }).unref();
}

export async function finishInBackground(
  repository: Repository,
  flags: Pick<Unfinished, "python" | "llm">,
): Promise<void> {
  store({ root: repository.root, ...flags, ...(await stagedTrees(repository)) }, "waiting");
  startProcess(repository);
}

/** Starts again what a shutdown or a signal stopped. */
export function resumeStopped(repository: Repository): void {
  const entries = mayBeResident() ? unattended(repository.root) : [];
  if (entries.some(({ attempts }) => attempts))
    say("the background check of an earlier commit was stopped, and starts again");
  if (entries.length > 0) startProcess(repository);
}

/** A commit that is gone may have been amended, with its fault, or taken back. */
function stillStands(root: string, { cause }: Finding): boolean {
  const file = join(root, cause.path);
  return existsSync(file) && readFileSync(file, "utf8").includes(cause.source?.split("\n")[0]?.trim() ?? "");
}

const lacksReview = ({ skipped }: Report): boolean => skipped.some(({ check }) => check.startsWith(MODELS_REVIEW));

/** It does not stop this commit, which may be the very fix. */
export async function showFinished({ root, git }: Repository): Promise<void> {
  for (const entry of entriesOf(root, "finished")) {
    const { tree, report } = entry;
    if (!report) continue;
    const log = await git(["log", "--all", `--max-count=${RECENT_COMMITS}`, "--format=%T %h", "--no-show-signature"]);
    const commit = new RegExp(`^${tree} (\\w+)$`, "m").exec(log)?.[1];
    if (!commit && !report.findings.some((finding) => finding.severity !== "note" && stillStands(root, finding))) {
      drop(entry);
      continue;
    }
    say(`finished checking ${commit ?? "an earlier change"} in the background: ${summaryOf(report)}`);
    if (reaches(report.findings, "warning") || ranNothing(report) || lacksReview(report))
      process.stderr.write(`\n${renderTerminal(report)}\n`);
    drop(entry);
  }
}
