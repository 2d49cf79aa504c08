/** GitHub never sends a failed delivery again, so each recent pull request is looked at from time to time. */
import QuickLRU from "quick-lru";
import type { GitHub } from "../github/client.ts";
import { nameOf } from "./pull.ts";
import type { Queue, Target } from "./queue.ts";

/** An older one is reviewed when something next happens to it, so that a new installation does not wake them all. */
const RECENT_MS = 3 * 24 * 60 * 60 * 1000;
/** GitHub's times count whole seconds, so a fresh one may yet stand for a second event. */
const SETTLING_MS = 2000;

export class Sweeper {
  /** The state in which each pull request was last found settled. It only saves requests. */
  private readonly settled = new QuickLRU<string, string>({ maxSize: 20_000 });
  private readonly busy = new Set<number>();

  constructor(
    private readonly clientOf: (installationId?: number) => Promise<GitHub>,
    private readonly queue: Queue,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Makes the next sweep look at a pull request, as after a pass that did not settle it. */
  forget(target: Target): void {
    this.settled.delete(nameOf(target));
  }

  async sweep(): Promise<void> {
    const app = await this.clientOf();
    for (const { id, suspended_at } of await app.paginate(app.rest.apps.listInstallations, { per_page: 100 })) {
      if (suspended_at || this.busy.has(id)) continue;
      this.busy.add(id);
      this.sweepInstallation(id)
        .catch(this.onFailure)
        .finally(() => this.busy.delete(id));
    }
  }

  private async sweepInstallation(installationId: number): Promise<void> {
    const github = await this.clientOf(installationId);
    const repositories = await github.paginate(github.rest.apps.listReposAccessibleToInstallation, { per_page: 100 });
    // This count includes pull requests.
    for (const { owner, name } of repositories.filter((each) => !each.archived && each.open_issues_count > 0)) {
      await this.sweepRepository(github, { installationId, repository: { owner: owner.login, repo: name } }).catch(
        this.onFailure,
      );
    }
  }

  private async sweepRepository(github: GitHub, place: Omit<Target, "number">): Promise<void> {
    const now = Date.now();
    const isRecent = (pull: { updated_at: string }): boolean => now - Date.parse(pull.updated_at) < RECENT_MS;
    const parameters = {
      ...place.repository,
      state: "open",
      sort: "updated",
      direction: "desc",
      per_page: 100,
    } as const;
    const pulls = await github.paginate(github.rest.pulls.list, parameters, ({ data }, stop) => {
      if (!data.every(isRecent)) stop();
      return data.filter(isRecent);
    });
    const passes = pulls.map(async ({ number, head, updated_at }) => {
      const target = { ...place, number };
      const state = `${head.sha} ${updated_at}`;
      if (this.settled.get(nameOf(target)) === state) return;
      const isQuiet = now - Date.parse(updated_at) > SETTLING_MS;
      if ((await this.queue.add(target)) === "settled" && isQuiet) this.settled.set(nameOf(target), state);
    });
    await Promise.all(passes);
  }
}
