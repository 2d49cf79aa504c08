import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Change } from "../change/change.ts";
import type { Problem } from "../diagnose/problem.ts";
import type { Finding } from "../finding/finding.ts";
import { placeOf } from "../finding/places.ts";
import type { ReviewOptions } from "../review/options.ts";
import { canBeReproduced, reproduce } from "../review/reproduce.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { UserError } from "../support/errors.ts";
import { FIRST_LINE } from "../trace/reproduction/script.ts";
import { witnessScript } from "../witness/script.ts";

const NAME = "dgr-repro.py";
const MOST_FINDINGS = 3;

/** Hears of each traced finding during a review, and then writes a script for the first that it can. */
export class ReproWriter {
  private readonly diagnosed: { finding: Finding; problem: Problem }[] = [];

  private constructor(private readonly file: string) {}

  static async in(root: string): Promise<ReproWriter> {
    const file = join(root, NAME);
    const found = await lstat(file).catch(() => undefined);
    if (found && !(found.isFile() && (await readFile(file, "utf8")).startsWith(FIRST_LINE))) {
      throw new UserError(`--repro would replace ${NAME}, which dgr-hook did not write; move it away first`);
    }
    return new ReproWriter(file);
  }

  readonly onDiagnosed = (finding: Finding, problem: Problem): void => {
    if (canBeReproduced(problem)) this.diagnosed.push({ finding, problem });
  };

  /** Returns what to tell the user. */
  async write(change: Change, reported: readonly Finding[], review: ReviewOptions): Promise<string> {
    const { settings, projects, device, workTree, signal, onProgress } = review;
    const wanted = reported.flatMap(({ message, cause }) =>
      this.diagnosed.filter(({ finding }) => finding.message === message && finding.cause.path === cause.path),
    );
    const shown = reported.find(
      (finding) => finding.witness || wanted.some((each) => each.finding.message === finding.message),
    );
    if (shown?.witness) {
      await writeAtomically(new Map([[this.file, witnessScript(shown.witness, change.head)]]));
      return `wrote ${NAME}, the witness of the finding at ${placeOf(shown.cause)}`;
    }
    if (wanted.length === 0)
      return `wrote no ${NAME}: no finding is of a model that fails when it runs, or of a law that a test can state`;
    const { limits, models } = settings;
    const options = { device, limits, models, workTree, signal, file: this.file };
    for (const { finding, problem } of wanted.slice(0, MOST_FINDINGS)) {
      onProgress?.(`trying a script for ${placeOf(finding.cause)}`);
      const interpreter = (await projects?.(finding.cause.path)) ?? review.interpreter;
      const script = interpreter && (await reproduce(change, finding, problem, { ...options, interpreter }));
      if (!script) continue;
      await writeAtomically(new Map([[this.file, script]]));
      return `wrote ${NAME}, which was run and reproduces the finding at ${placeOf(finding.cause)}`;
    }
    return `wrote no ${NAME}: no standalone script that was tried fails in the same way in the work tree`;
  }
}
