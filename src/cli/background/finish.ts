/** The background process. */
import { constants, setPriority } from "node:os";
import { openRepository, type Repository } from "../../change/repository.ts";
import { findInterpreter } from "../../environment/find-interpreter.ts";
import { REPORT_VERSION, type Report } from "../../finding/report.ts";
import { Deadline } from "../../support/deadline.ts";
import { messageOf } from "../../support/errors.ts";
import { interruptionSignal } from "../interruption.ts";
import { warmUp } from "../warm-up.ts";
import { type Entry, MILLISECONDS_FOR_A_COMMIT, move, unattended } from "./records.ts";
import { reviewTrees } from "./review-trees.ts";

/** A check that takes its process down each time must not come back for ever. */
const MOST_ATTEMPTS = 3;

function notChecked(reason: string): Report {
  return { version: REPORT_VERSION, findings: [], models: [], unreached: [], skipped: [{ check: "models", reason }] };
}

async function reportOn(repository: Repository, entry: Entry, isFirst: boolean): Promise<Report> {
  if ((entry.attempts ?? 0) > MOST_ATTEMPTS) return notChecked(`the check was stopped ${MOST_ATTEMPTS} times`);
  if (isFirst) {
    await warmUp(repository, await findInterpreter({ python: entry.python, root: repository.root }));
    setPriority(constants.priority.PRIORITY_LOW);
    // A resident process started now would keep that priority.
    process.env.DGR_DAEMON = "0";
  }
  return reviewTrees(repository, entry, () => new Deadline(Date.now() + MILLISECONDS_FOR_A_COMMIT));
}

/** One process works through all that wait, so that quick commits do not pile up processes. */
export async function finishWaiting(): Promise<void> {
  const signal = interruptionSignal();
  const repository = await openRepository(process.cwd());
  const next = (): Entry | undefined => (signal.aborted ? undefined : unattended(repository.root)[0]);
  for (let waiting = next(), isFirst = true; waiting; waiting = next(), isFirst = false) {
    const entry = move({ ...waiting, pid: process.pid, attempts: (waiting.attempts ?? 0) + 1 }, "running");
    const putBack = (): void => void move(entry, "waiting");
    signal.addEventListener("abort", putBack);
    const report = await reportOn(repository, entry, isFirst).catch((error) => notChecked(messageOf(error)));
    signal.removeEventListener("abort", putBack);
    if (!signal.aborted) move({ ...entry, report }, "finished");
  }
}
