/** The last stage: the user's witnesses, and the review by a language model. */
import type { Change } from "../change/change.ts";
import { scopeOf } from "../config/scope.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { MODELS_REVIEW, OUT_OF_TIME, type StageResult } from "../finding/report.ts";
import type { LlmClient } from "../llm/client.ts";
import { FRAMEWORKS, type Framework, frameworksIn } from "../select/frameworks.ts";
import { outlineOf } from "../select/outline.ts";
import { isNotebookPath } from "../source/file-kinds.ts";
import { Deadline, inTime } from "../support/deadline.ts";
import { Asking } from "../suspect/asking.ts";
import { importsOf } from "../suspect/facts.ts";
import { piecesIn } from "../suspect/parts.ts";
import { reviewByModel, warmUp } from "../suspect/review.ts";
import { Tracer } from "../trace/tracer.ts";
import type { Bench } from "../witness/bench.ts";
import { Executor } from "../witness/executor.ts";
import { findingsOf } from "../witness/findings.ts";
import { type Suspicion, WITNESS_PATH } from "../witness/suspicion.ts";
import { tryAll } from "../witness/trial.ts";
import type { ReviewOptions } from "./options.ts";
import { withTrials } from "./witness-results.ts";

const SECONDS_FOR_A_MODELS_WITNESS = 20;
const MOST_FILES = 20;

type Options = ReviewOptions & { interpreter: Interpreter; soundRuns: Bench["soundRuns"] };

async function frameworkOf({ files, head }: Change, texts: readonly string[], { packages }: Interpreter) {
  const paths = files.map(({ path }) => path).filter((path) => path.endsWith(".py"));
  const sources = [...texts, ...(await Promise.all(paths.slice(0, MOST_FILES).map((path) => head.text(path))))];
  const outlines = await Promise.all(sources.map((text) => outlineOf(WITNESS_PATH, text ?? "")));
  const used = new Set(outlines.flatMap(frameworksIn));
  return FRAMEWORKS.find((each: Framework) => used.has(each) && each.packages.some((name) => packages.has(name)));
}

async function onBench(
  facts: Pick<Bench, "change" | "changes">,
  options: Options,
  vouched: readonly Suspicion[] | undefined,
  work: (bench: Bench) => Promise<StageResult>,
): Promise<StageResult> {
  const { interpreter, settings, soundRuns, deadline = new Deadline() } = options;
  const framework = await frameworkOf(facts.change, vouched?.map(({ witness }) => witness.text) ?? [], interpreter);
  let confinement: StageResult["confinement"];
  const tracer = new Tracer(facts.change, framework ? [framework] : [], {
    ...{ ...options, limits: settings.limits, isUntrusted: !vouched, expectSame: false, onHeadRun: undefined },
    onConfined: (means) => (confinement = means),
  });
  try {
    const executor = new Executor(
      tracer,
      framework,
      deadline,
      vouched ? settings.limits.seconds : SECONDS_FOR_A_MODELS_WITNESS,
    );
    const result = await work({ ...facts, executor, installed: interpreter.packages, soundRuns });
    return { ...result, confinement: result.confinement ?? confinement };
  } finally {
    await tracer.close();
  }
}

const skipping = (known: StageResult, ...skipped: NonNullable<StageResult["skipped"]>): StageResult => ({
  ...known,
  skipped: [...(known.skipped ?? []), ...skipped],
});

async function withReview(
  facts: Pick<Bench, "change" | "changes">,
  options: Options,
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

  const result = await onBench(facts, options, undefined, async (bench) => {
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
    return withTrials(known, trials, await findingsOf(bench, trials, known.findings), takenBack);
  });
  return skipping(result, ...notebooks, ...asking.skipped);
}

/** `known` is the result of all the stages before, and what is returned takes its place. */
export async function withWitnesses(change: Change, options: Options, known: StageResult): Promise<StageResult> {
  const { witnesses = [], client } = options;
  const facts = async () => ({ change, changes: await ChangedLines.of(change, options.deadline) });
  let result = known;
  const attempt = async (check: string, stage: () => Promise<StageResult>): Promise<void> => {
    result = (await inTime(stage())) ?? skipping(result, { check, reason: OUT_OF_TIME });
  };
  if (witnesses.length > 0) {
    await attempt("the witnesses", async () =>
      onBench(await facts(), options, witnesses, async (bench) => {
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
