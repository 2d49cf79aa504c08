/** For changed lines that no traced run got to: the project's tests, and witnesses that a search writes. */
import type { Change } from "../change/change.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import { codeFiles } from "../diagnose/code-files.ts";
import { OUT_OF_TIME, type StageResult, wasCutShort } from "../finding/report.ts";
import { readsIdleValue } from "../propose/ground.ts";
import { failuresAmong, solveFor, suspicionOf } from "../propose/solved.ts";
import type { WitnessStore } from "../propose/store.ts";
import { testsFor, type Wanted } from "../propose/tests.ts";
import { ProjectIndex } from "../select/project-index.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { inTime } from "../support/deadline.ts";
import { debug } from "../support/debug.ts";
import { cutOffBy } from "../support/turns.ts";
import { placeKey } from "../trace/coverage.ts";
import type { Proposal, Site } from "../trace/protocol.ts";
import type { Bench } from "../witness/bench.ts";
import { passes, type Result } from "../witness/executor.ts";
import { findingsOf } from "../witness/findings.ts";
import type { Suspicion } from "../witness/suspicion.ts";
import { type Trial, tryAll } from "../witness/trial.ts";
import { errorText, isAlarm, verdictOf } from "../witness/verdicts.ts";
import { type BenchOptions, frameworkOf, onBench, storeOf } from "./bench.ts";
import { linesNotRun, wantedLines } from "./wanted-lines.ts";
import { withTrials } from "./witness-results.ts";

/** Of `limits.seconds`. A test that trains a model is left to the traced runs, which shorten it. */
const SHARE_FOR_ONE = 1 / 12;
const MOST_FAILED_TESTS = 3;
const MAIN_CALL = ["__init__", "setup", "build", "forward", "call", "__call__"];

/** Each is run once, on head. Only the `lines` count of what it gets to. */
async function firstRuns({ executor }: Bench, all: readonly { suspicion: Suspicion; lines: readonly Site[] }[]) {
  const seconds = Math.ceil(executor.seconds * SHARE_FOR_ONE);
  const tasks = all.map(({ suspicion: { witness, origin } }) => ({
    ...{ witness, repeats: [], seconds },
    isSpare: origin === "tests",
  }));
  const results = await executor.execute("head", tasks);
  return all.map(({ suspicion, lines }, index): Trial => {
    const [head, counted] = [results[index] as Result, new Set(lines.map(placeKey))];
    debug(`${suspicion.name}: ${head.status}, ${head.reached.length} lines ${errorText(head)}`);
    const reached = head.reached.filter((site) => counted.has(placeKey(site)));
    return { suspicion, head: { ...head, reached }, isVouchedFor: false };
  });
}

const failsInTheChange = ({ head }: Trial): boolean =>
  ["raised", "refused", "assertion"].includes(head.status) && head.entered.length > 0;

/** New code is blamed only for a failure on one of its own lines. */
function isHeldAgainst({ changes }: Bench, trial: Trial): boolean {
  return isAlarm(verdictOf(trial)) && (passes(trial.base) || !!changes.at(trial.head.frames.at(-1)));
}

/** The traced runs know more of how a model is used. If they held nothing against its main call, neither does this. */
function wasJudged({ path, name, stuck }: Proposal, { models = [] }: StageResult): boolean {
  const [owner, method = ""] = name.split(".");
  const isMainCall = stuck?.kind === "every-use" && MAIN_CALL.includes(method);
  return isMainCall && models.some((model) => model.path === path && model.name === owner);
}

/** `gather` hears of trials as they end, so that the deadline loses only the rest. */
async function runTests(bench: Bench, wanted: readonly Wanted[], gather: (trials: Trial[]) => void): Promise<void> {
  const failed: Suspicion[] = [];
  let open: readonly Site[] = wanted;
  for (const file of await testsFor(bench.change.head, wanted)) {
    if (open.length === 0) break;
    const trials = await firstRuns(
      bench,
      file.map((suspicion) => ({ suspicion, lines: open })),
    );
    const telling = trials.filter(({ head }) => passes(head) && head.reached.length > 0);
    const reached = new Set(telling.flatMap(({ head }) => head.reached.map(placeKey)));
    gather(telling);
    open = open.filter((site) => !reached.has(placeKey(site)));
    failed.push(...trials.filter(failsInTheChange).map(({ suspicion }) => suspicion));
  }
  gather((await tryAll(bench, failed.slice(0, MOST_FAILED_TESTS))).filter((trial) => isHeldAgainst(bench, trial)));
}

/** Returns why some definitions got no use. */
async function runSolved(
  bench: Bench,
  wanted: readonly Wanted[],
  known: StageResult,
  gather: (trials: Trial[]) => void,
) {
  const { proposals, unsolved } = await solveFor(
    bench,
    wanted.filter(({ path }) => !isTestFile(path)),
  );
  const uses = proposals.filter(({ stuck }) => !stuck);
  const [, failures] = await Promise.all([
    firstRuns(
      bench,
      uses.map((each) => ({ suspicion: suspicionOf(bench, each), lines: each.lines })),
    ).then((trials) => gather(trials.filter(({ head }) => passes(head)))),
    failuresAmong(
      bench,
      proposals.filter((each) => !wasJudged(each, known)),
    ),
  ]);
  const grounded = failures.filter((each) => suspicionOf(bench, each).ground);
  const trials = await tryAll(
    bench,
    grounded.map((each) => suspicionOf(bench, each)),
  );
  for (const [index, trial] of trials.entries()) {
    const proposal = grounded[index] as Proposal;
    debug(`${trial.suspicion.name}: ${JSON.stringify(verdictOf(trial))}`);
    // If it fails elsewhere than head's own search did, other values got past this.
    const isWhereStuck = JSON.stringify(trial.head.frames.slice(-1)) === JSON.stringify(proposal.stuck?.at);
    if (isWhereStuck && isHeldAgainst(bench, trial) && !(await readsIdleValue(bench, proposal))) gather([trial]);
  }
  return unsolved;
}

async function propose(
  bench: Bench,
  wanted: readonly Wanted[],
  known: StageResult,
  store?: WitnessStore,
): Promise<StageResult> {
  const [byTests, bySearch]: [Trial[], Trial[]] = [[], []];
  const [tested, unsolved] = await Promise.all([
    inTime(runTests(bench, wanted, (more) => byTests.push(...more)).then(() => true)),
    inTime(runSolved(bench, wanted, known, (more) => bySearch.push(...more))),
  ]);
  await store?.add(bySearch, bench.change.head);
  const trials = [...byTests, ...bySearch];
  const result = withTrials(known, trials, await findingsOf(bench, trials, known.findings));
  const open = new Set(linesNotRun(result).map(({ path }) => path));
  const reasons = result.lines?.ran ? [] : (unsolved ?? []).filter(({ path }) => open.has(path));
  const skipped = reasons.map(({ path, name, reason }) => ({
    check: name === path ? path : `${name} in ${path}`,
    reason,
  }));
  if (!(tested && unsolved) && !wasCutShort({ models: [], skipped: [], ...result }))
    skipped.push({ check: "further runs", reason: OUT_OF_TIME });
  return { ...result, skipped: [...(result.skipped ?? []), ...skipped] };
}

/** `known` is what the traced runs came to, and what is returned takes its place. */
export async function withProposed(change: Change, options: BenchOptions, known: StageResult): Promise<StageResult> {
  const { deadline, interpreter, shard } = options;
  const isBroken = known.findings?.some(({ severity }) => severity === "error");
  if (isBroken || change.everything || deadline?.hasPassed || (shard && shard.index > 1)) return known;
  const ready = await inTime(
    cutOffBy(deadline, async () => {
      const facts = { change, changes: await ChangedLines.of(change, deadline) };
      const code = await codeFiles(facts, [], []);
      const isCode = (path: string): boolean => code.has(path) && path.endsWith(".py");
      return { facts, wanted: await wantedLines(new ProjectIndex(change.head), facts.changes, known, isCode) };
    }),
  );
  if (!ready?.wanted.length || !(options.tracer || (await frameworkOf(change, [], interpreter)))) return known;
  options.onProgress?.("looking for ways to run the other changed lines");
  return onBench(ready.facts, options, { isLenient: true }, (bench) =>
    propose(bench, ready.wanted, known, storeOf(options)),
  );
}
