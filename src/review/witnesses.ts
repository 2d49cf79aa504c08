/** The last stage: the user's witnesses, and the review by a language model. */
import type { Change } from "../change/change.ts";
import { scopeOf } from "../config/scope.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import { MODELS_REVIEW, OUT_OF_TIME, type StageResult, skipping } from "../finding/report.ts";
import type { LlmClient } from "../llm/client.ts";
import { isNotebookPath } from "../source/file-kinds.ts";
import { inTime } from "../support/deadline.ts";
import { Asking } from "../suspect/asking.ts";
import { importsOf } from "../suspect/facts.ts";
import { piecesIn } from "../suspect/parts.ts";
import { reviewByModel, warmUp } from "../suspect/review.ts";
import type { Bench } from "../witness/bench.ts";
import { findingsOf } from "../witness/findings.ts";
import { tryAll } from "../witness/trial.ts";
import { type BenchOptions, onBench, storeOf } from "./bench.ts";
import { withTrials } from "./witness-results.ts";

async function withReview(
  facts: Pick<Bench, "change" | "changes">,
  options: BenchOptions,
  client: LlmClient,
  known: StageResult,
): Promise<StageResult> {
  const { change, changes } = facts;
  const { interpreter, message, settings, onPrompt, onProgress } = options;
  const asking = new Asking(client, { change, interpreter, known, message, mayShow: scopeOf(settings) });
  const pieces = await piecesIn(change, changes, asking.largestPart);
  const { parts, remembered } = await asking.plan(pieces);
  const notebooks = change.files
    .filter(({ path }) => isNotebookPath(path))
    .map(({ path }) => ({ check: `${MODELS_REVIEW} of ${path}`, reason: "a witness cannot import a notebook" }));
  client.use.remembered += remembered.size;
  for (const part of onPrompt ? parts : []) onPrompt?.(await asking.firstRequest(part));
  if (onPrompt || pieces.length === 0) return skipping(known, ...notebooks, ...asking.skipped);
  if (client.setting.refusal) return skipping(known, { check: MODELS_REVIEW, reason: client.setting.refusal });

  const result = await onBench(facts, options, { isUntrusted: true }, async (bench) => {
    onProgress?.(`asking ${client.name} what it suspects`);
    const { installed } = await importsOf(
      asking.context.index,
      pieces.map(({ path }) => path),
      interpreter,
    );
    const [answers] = await Promise.all([
      Promise.all(parts.map((part) => asking.suspicions(part))),
      warmUp(bench, installed),
    ]);
    const all = new Map([remembered, ...answers].flatMap((each) => [...each]));
    const suspected = new Map(pieces.map((piece) => [piece, all.get(piece) ?? []]));
    onProgress?.(`running what ${client.name} suspects`);
    const { trials, takenBack } = await reviewByModel(bench, asking, suspected, { writtenBy: client.name, message });
    await storeOf(options)?.add(trials, change.head);
    return withTrials(known, trials, await findingsOf(bench, trials, known.findings), takenBack);
  });
  return skipping(result, ...notebooks, ...asking.skipped);
}

/** `known` is the result of all the stages before, and what is returned takes its place. */
export async function withWitnesses(change: Change, options: BenchOptions, known: StageResult): Promise<StageResult> {
  const { witnesses = [], client } = options;
  const facts = async () => ({ change, changes: await ChangedLines.of(change, options.deadline) });
  let result = known;
  const attempt = async (check: string, stage: () => Promise<StageResult>): Promise<void> => {
    result = (await inTime(stage())) ?? skipping(result, { check, reason: OUT_OF_TIME });
  };
  if (witnesses.length > 0) {
    await attempt("the witnesses", async () =>
      onBench(await facts(), options, { texts: witnesses.map(({ witness }) => witness.text) }, async (bench) => {
        options.onProgress?.("running the witnesses");
        const trials = await tryAll(bench, witnesses);
        return withTrials(result, trials, await findingsOf(bench, trials, result.findings));
      }),
    );
  }
  if (client?.setting.review)
    await attempt(MODELS_REVIEW, async () => withReview(await facts(), options, client, result));
  return result;
}
