/** Runs what a language model once wrote for the definitions that a change edits, and asks no model. */
import type { Change } from "../change/change.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import { OUT_OF_TIME, type StageResult, skipping } from "../finding/report.ts";
import { definitionsAt } from "../propose/definitions.ts";
import { asksForOtherValues } from "../propose/ground.ts";
import type { Stored } from "../propose/store.ts";
import { ProjectIndex } from "../select/project-index.ts";
import { inTime } from "../support/deadline.ts";
import { groundIn } from "../suspect/ground.ts";
import type { Bench } from "../witness/bench.ts";
import { passes } from "../witness/executor.ts";
import { findingsOf } from "../witness/findings.ts";
import { type Suspicion, WITNESS_PATH } from "../witness/suspicion.ts";
import { type Trial, tryAll } from "../witness/trial.ts";
import { type BenchOptions, onBench } from "./bench.ts";
import { withTrials } from "./witness-results.ts";

const MOST_WITNESSES = 8;

function suspicionOf({ definitions: [definition = ""], text, test, writtenBy, claim }: Stored): Suspicion {
  const name = `a stored use of ${definition.slice(definition.lastIndexOf(":") + 1)}`;
  return { name, witness: { path: WITNESS_PATH, text, test }, writtenBy, claim, origin: "store" };
}

/** Its quotation must still be there. Without one, only a crash counts, in a use that the change leaves as it was. */
async function withGround({ change, changes }: Bench, trial: Trial, { quote, definitions }: Stored): Promise<Trial> {
  const callees = definitions.flatMap((each) => each.slice(each.lastIndexOf(":") + 1).split("."));
  if (asksForOtherValues(changes, callees)) return trial;
  const quoted = quote?.path ? await groundIn({ path: quote.path, quote: quote.text }, change.head) : {};
  return { ...trial, ground: trial.head.status === "raised" ? "offered" : undefined, ...quoted };
}

async function replay(change: Change, options: BenchOptions, known: StageResult, all: readonly Stored[]) {
  const changes = await ChangedLines.of(change, options.deadline);
  const paths = new Set(all.flatMap(({ definitions }) => definitions.map((each) => each.replace(/:[^:]*$/, ""))));
  const sites = [...changes.lines, ...changes.removed].filter(({ path }) => paths.has(path));
  const edited = new Set(await definitionsAt(new ProjectIndex(change.head), sites));
  const stored = all.filter(({ definitions }) => definitions.some((each) => edited.has(each))).slice(0, MOST_WITNESSES);
  if (stored.length === 0) return known;
  return onBench({ change, changes }, options, { isUntrusted: true }, async (bench) => {
    options.onProgress?.("running stored witnesses");
    const ran = await tryAll(bench, stored.map(suspicionOf));
    const all = await Promise.all(ran.map((trial, index) => withGround(bench, trial, stored[index] as Stored)));
    // One that failed before this change too has gone out of date.
    const trials = all.filter(({ head, base }) => passes(head) || passes(base));
    return withTrials(known, trials, await findingsOf(bench, trials, known.findings));
  });
}

/** `known` is the result of all the stages before, and what is returned takes its place. */
export async function withStored(
  change: Change,
  options: BenchOptions,
  known: StageResult,
  stored: readonly Stored[],
): Promise<StageResult> {
  const cutOff = { check: "stored witnesses", reason: OUT_OF_TIME };
  return (await inTime(replay(change, options, known, stored))) ?? skipping(known, cutOff);
}
