/** The checks that are in progress, so that each can be ended when no pass will do it. */
import QuickLRU from "quick-lru";
import type { CheckRun } from "../github/app-check.ts";
import { type GitHub, unlessMissing } from "../github/client.ts";
import type { PullRequest } from "../github/pull-request.ts";
import { cancelCheck } from "./check-run.ts";
import { nameOf } from "./pull.ts";

export class OpenChecks {
  // After a restart, the first sweep fills it again.
  private readonly open = new QuickLRU<string, { id: number; head: string }>({ maxSize: 20_000 });

  note(pull: PullRequest, { id, status }: CheckRun): void {
    if (status === "completed") this.open.delete(nameOf(pull));
    else this.open.set(nameOf(pull), { id, head: pull.head });
  }

  /** Cancels the pull request's check, unless it is that of the commit `spared`. `reason` is Markdown. */
  async cancel(github: GitHub, place: Omit<PullRequest, "head">, reason: string, spared?: string): Promise<void> {
    const check = this.open.get(nameOf(place));
    if (!check || check.head === spared) return;
    await unlessMissing(cancelCheck(github, place.repository, check.id, reason));
    this.open.delete(nameOf(place));
  }
}
