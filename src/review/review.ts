import type { Change } from "../change/change.ts";
import { idleSettings } from "../config/idle-settings.ts";
import { takeKey } from "../config/llm-key.ts";
import { scopeOf } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { type Finding, SEVERITIES } from "../finding/finding.ts";
import { addedCounts } from "../finding/lines.ts";
import {
  OUT_OF_TIME,
  REPORT_VERSION,
  type Report,
  type SkippedCheck,
  type StageResult,
  TRACING,
} from "../finding/report.ts";
import { isDataPath } from "../source/data-files.ts";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";
import { Deadline, inTime, OutOfTime } from "../support/deadline.ts";
import { LIMITS } from "../support/limits.ts";
import { cutOffBy } from "../support/turns.ts";
import { startEarly } from "../trace/early-start.ts";
import type { ReviewOptions } from "./options.ts";
import { isCode, type Part, partsOf } from "./parts.ts";
import { applyPolicy, withoutBaseline } from "./policy.ts";
import { Sources } from "./sources.ts";
import { checkSyntax } from "./syntax.ts";

function without(change: Change, paths: readonly string[]): Change {
  const left = new Set(paths);
  return { ...change, files: change.files.filter(({ path }) => !left.has(path)) };
}

function findingsOf(stages: readonly StageResult[]): Finding[] {
  return stages.flatMap((stage) => stage.findings ?? []);
}

async function runStage(
  check: string,
  options: ReviewOptions,
  stage: () => Promise<StageResult>,
): Promise<StageResult> {
  options.signal?.throwIfAborted();
  if (options.deadline?.hasPassed) return { skipped: [{ check, reason: OUT_OF_TIME }] };
  options.onProgress?.(`checking ${check}`);
  try {
    return await stage();
  } catch (error) {
    if (error instanceof OutOfTime) return { skipped: [{ check, reason: OUT_OF_TIME }] };
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    return { skipped: [{ check, reason: "a file is nested too deeply to read; add it to `exclude`" }] };
  }
}

/** Each stage is loaded when it is reached, so a change without code waits for none of them. */
async function runStages(change: Change, options: ReviewOptions): Promise<StageResult[]> {
  if (!change.files.some(isCode)) return [];
  const { verifyApis } = await import("../api/verify.ts");
  const { deadline } = options;
  const staticStage = (check: string, stage: () => Promise<StageResult>) =>
    runStage(check, options, () => cutOffBy(deadline, stage));
  const syntax = await inTime(cutOffBy(deadline, () => checkSyntax(change, options)));
  if (!syntax) return [{ skipped: [{ check: "syntax, calls and models", reason: OUT_OF_TIME }] }];
  const readable = without(change, syntax.unreadable);
  const apis = await staticStage("API calls", () =>
    verifyApis(without(readable, syntax.broken), { installed: options.interpreter?.packages }),
  );
  const reading = await staticStage("names and calls", async () => {
    const { readCode } = await import("../reading/read.ts");
    return readCode(without(readable, syntax.broken), findingsOf([apis]), options.interpreter?.folders);
  });
  // This one has findings to put into words after the deadline, and so cuts off its own parts.
  const models = await runStage("models", options, async () => {
    const { checkModels } = await import("./models.ts");
    return checkModels(readable, options, findingsOf([syntax, apis, reading]));
  });
  return [syntax, apis, reading, models];
}

async function checkPart({ change, interpreter }: Part, options: ReviewOptions): Promise<StageResult[]> {
  const { trace, confine, settings, signal } = options;
  const mayRun = interpreter && trace && !confine;
  const runner = mayRun ? await startEarly(change, { interpreter, limits: settings.limits, signal }) : undefined;
  return runStages(change, { ...options, interpreter, runner }).finally(() => runner?.close());
}

/** Only a run can tell what a data file does. */
async function withData(change: Change, { trace }: ReviewOptions): Promise<Change> {
  const hasData = change.files.some(({ path, basePath = path }) => isDataPath(path) || isDataPath(basePath));
  if (!trace || change.everything || !hasData) return change;
  return (await import("../select/data-users.ts")).withDataUsers(change);
}

async function checkParts(given: Change, options: ReviewOptions): Promise<StageResult[]> {
  const change = await inTime(cutOffBy(options.deadline, () => withData(given, options)));
  if (!change) return [{ skipped: [{ check: "models", reason: OUT_OF_TIME }] }];
  const parts = await partsOf(change, options);
  return (await Promise.all(parts.map((part) => checkPart(part, options)))).flat();
}

/** A signal brings the deadline forward, and also ends the work that would go on after that to word the findings. */
function untilStopped<T>({ signal, deadline }: ReviewOptions, work: (deadline: Deadline) => Promise<T>): Promise<T> {
  const [own, stopped] = [deadline?.copy() ?? new Deadline(), new Deadline()];
  const stop = (): void => {
    for (const each of [own, stopped]) each.bringForward(0);
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", stop);
  return cutOffBy(stopped, () => work(own)).finally(() => signal?.removeEventListener("abort", stop));
}

/** `kept` is what the settings leave of the change. */
async function settingsSkipped(whole: Change, kept: Change, settings: Settings): Promise<SkippedCheck[]> {
  const changed = whole.files.map(({ path }) => path).filter((path) => isPythonPath(path) || isConfigPath(path));
  if (changed.length === 0) return [];
  const idle = await idleSettings(settings, whole.head, { before: whole.base.paths, changed });
  const isAllLeftOut = kept.files.length === 0 && !whole.head.paths.some(scopeOf(settings));
  return isAllLeftOut ? [...idle, { check: TRACING, reason: "`include` and `exclude` leave no file to check" }] : idle;
}

function overflow(count: number): SkippedCheck[] {
  return count > 0 ? [{ check: `${count} more findings`, reason: `a report holds at most ${LIMITS.findings}` }] : [];
}

/** The whole pipeline: every door calls this and passes the report on. */
export async function review(whole: Change, options: ReviewOptions): Promise<Report> {
  takeKey(options.settings.llm);
  const inScope = scopeOf(options.settings);
  const change = { ...whole, files: whole.files.filter(({ path }) => inScope(path)) };
  const stages = await untilStopped(options, (deadline) => checkParts(change, { ...options, deadline }));
  options.signal?.throwIfAborted();

  const sources = new Sources(change.head);
  const found = findingsOf(stages).filter(({ cause }) => inScope(cause.path));
  const wanted = await Promise.all((await applyPolicy(change, options, found)).map((each) => sources.finding(each)));
  // The sort is stable, and the stages run from the most certain to the least.
  const findings = withoutBaseline(change, options.settings.baseline ?? [], wanted).toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  const listed = options.listsEveryFinding ? findings : findings.slice(0, LIMITS.findings);
  const lines = addedCounts(stages.flatMap((stage) => stage.lines ?? []));
  const confinement = stages.find((stage) => stage.confinement)?.confinement;
  const excused = stages.flatMap((stage) => stage.excused ?? []);
  return {
    version: REPORT_VERSION,
    ...(lines && { lines: await sources.count(lines) }),
    findings: listed,
    models: await Promise.all(stages.flatMap((stage) => stage.models ?? []).map((each) => sources.model(each))),
    unreached: await Promise.all(
      stages.flatMap((stage) => stage.unreached ?? []).map((each) => sources.location(each)),
    ),
    skipped: [
      ...(whole.skipped ?? []),
      ...(await settingsSkipped(whole, change, options.settings)),
      ...stages.flatMap((stage) => stage.skipped ?? []),
      ...overflow(findings.length - listed.length),
    ],
    ...(excused.length > 0 && { excused }),
    ...(confinement && { confinement }),
  };
}
