/** The background process. */
import { constants, setPriority } from "node:os";
import { openRepository } from "../../change/repository.ts";
import { findInterpreter } from "../../environment/find-interpreter.ts";
import { Deadline } from "../../support/deadline.ts";
import { warmUp } from "../warm-up.ts";
import { drop, type Entry, entriesOf, move, store } from "./records.ts";
import { reviewTrees } from "./review-trees.ts";

const MILLISECONDS_FOR_A_COMMIT = 15 * 60 * 1000;

/** One process works through all that wait, so that quick commits do not pile up processes. */
export async function finishWaiting(): Promise<void> {
  const repository = await openRepository(process.cwd());
  const { root } = repository;
  const isBusy = (): boolean => entriesOf(root, "running").some(({ age }) => age < MILLISECONDS_FOR_A_COMMIT);
  const next = (): Entry | undefined => (isBusy() ? undefined : entriesOf(root, "waiting")[0]);
  for (let waiting = next(), isFirst = true; waiting; waiting = next(), isFirst = false) {
    const entry = move(waiting, "running");
    if (isFirst) {
      await warmUp(repository, await findInterpreter({ python: entry.python, root }));
      setPriority(constants.priority.PRIORITY_LOW);
      // A resident process started now would keep that priority.
      process.env.DGR_DAEMON = "0";
    }
    const report = await reviewTrees(repository, entry, () => new Deadline(Date.now() + MILLISECONDS_FOR_A_COMMIT));
    store({ ...entry, report }, "finished");
    drop(entry);
  }
}
