/** Witnesses that were written for one repository's definitions, kept from check to check. */
import * as z from "zod";
import type { Tree } from "../change/tree.ts";
import { ProjectIndex } from "../select/project-index.ts";
import { CacheFiles } from "../support/cache-files.ts";
import { digestOf } from "../trace/stamps.ts";
import { passes } from "../witness/executor.ts";
import { LONGEST_WITNESS } from "../witness/suspicion.ts";
import type { Trial } from "../witness/trial.ts";
import { isAlarm, verdictOf } from "../witness/verdicts.ts";
import { definitionsAt } from "./definitions.ts";

const BY_A_MODEL = "model-";

const stored = z.object({
  /** Those whose changed lines it ran. */
  definitions: z.array(z.string()),
  text: z.string().max(LONGEST_WITNESS),
  test: z.string().optional(),
  /** Without it, the search wrote it. */
  writtenBy: z.string().optional(),
  claim: z.string().optional(),
  quote: z.object({ path: z.string().optional(), text: z.string() }).optional(),
});
export type Stored = z.infer<typeof stored>;

export class WitnessStore {
  private readonly files = new CacheFiles("witnesses");
  private readonly repository: string;

  constructor(workTree: string) {
    this.repository = `${digestOf(workTree).slice(0, 16)}-`;
  }

  /** The newest first. */
  all(prefix = ""): Stored[] {
    return this.files.names(this.repository + prefix).flatMap((name) => this.files.read(name, stored) ?? []);
  }

  /** Every check asks for these, so their files' names tell them from the search's. */
  writtenByModels(): Stored[] {
    return this.all(BY_A_MODEL);
  }

  /** Those that pass, and those behind an alarm, which pass once it is mended. */
  async add(trials: readonly Trial[], head: Tree): Promise<void> {
    const index = new ProjectIndex(head);
    const entries = new Map<string, Stored>();
    for (const trial of trials.filter((each) => passes(each.head) || isAlarm(verdictOf(each)))) {
      const { witness, writtenBy, claim } = trial.suspicion;
      const { text, test } = witness;
      const definitions = await definitionsAt(index, trial.head.reached);
      const entry = { definitions, text, test, writtenBy, claim, quote: trial.quote };
      if (definitions.length > 0)
        entries.set(this.repository + (writtenBy ? BY_A_MODEL : "") + digestOf([text, test]).slice(0, 32), entry);
    }
    if (entries.size > 0) await this.files.write(entries);
  }
}
