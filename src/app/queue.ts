import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { isTransient, type Repository } from "../github/client.ts";
import { nameOf } from "./pull.ts";
import type { Outcome } from "./reconcile.ts";
import type { Press } from "./requests.ts";

const PARALLEL_PER_INSTALLATION = 6;
const ATTEMPTS = 6;
/** Each request takes a pass of its own. A bound keeps a fault from answering one for ever. */
const MAX_STALE_PASSES = 10;
const FIRST_PAUSE_MS = 250;

export interface Target {
  installationId: number;
  repository: Repository;
  number: number;
}

interface Entry {
  /** Whether something happened since the running pass began. */
  dirty: boolean;
  presses: Press[];
  done: Promise<Outcome | undefined>;
}

/** Runs one pass at a time for each pull request, and folds all that arrives meanwhile into one more. */
export class Queue {
  private readonly entries = new Map<string, Entry>();
  // One installation that waits out a rate limit must not hold up the others.
  private readonly limits = new Map<number, ReturnType<typeof pLimit>>();

  constructor(
    private readonly pass: (target: Target, presses: readonly Press[]) => Promise<Outcome>,
    /** Must not reject. The pull request's next pass waits for it. */
    private readonly onFailure: (target: Target, error: unknown) => Promise<void>,
  ) {}

  /** How many pull requests are being reconciled or wait for their turn. */
  get size(): number {
    return this.entries.size;
  }

  /** Never rejects. Gives nothing if it gave up, which leaves the pull request to the next sweep. */
  add(target: Target, press?: Press): Promise<Outcome | undefined> {
    const name = nameOf(target);
    const known = this.entries.get(name);
    const entry = known ?? { dirty: true, presses: [], done: Promise.resolve(undefined) };
    entry.dirty = true;
    if (press) entry.presses.push(press);
    if (!known) {
      this.entries.set(name, entry);
      entry.done = this.drain(target, entry);
    }
    return entry.done;
  }

  private async drain(target: Target, entry: Entry): Promise<Outcome | undefined> {
    const limit = this.limits.get(target.installationId) ?? pLimit(PARALLEL_PER_INSTALLATION);
    this.limits.set(target.installationId, limit);
    let outcome: Outcome | undefined;
    let failures = 0;
    let stale = 0;
    while (entry.dirty) {
      try {
        outcome = await limit(() => {
          entry.dirty = false;
          return this.pass(target, [...entry.presses]);
        });
        failures = 0;
        if (outcome === "stale" && ++stale < MAX_STALE_PASSES) entry.dirty = true;
      } catch (error) {
        outcome = undefined;
        if (isTransient(error) && ++failures < ATTEMPTS) {
          entry.dirty = true;
          await sleep(FIRST_PAUSE_MS * 2 ** (failures - 1));
        } else await this.onFailure(target, error);
      }
    }
    this.entries.delete(nameOf(target));
    return outcome;
  }
}
