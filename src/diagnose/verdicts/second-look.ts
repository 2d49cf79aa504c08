/** Runs that tell a fault of the change from a fault of our own choices. Each gives a fairer judgement, or nothing. */
import { hasOtherInputs, inBase, newStumble } from "../../trace/compare.ts";
import { BUILD_KEY, isGuessed, isOneSample, passed, type Run, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Judgement, Problem } from "../problem.ts";
import { ancestry, dependsOn, historyOf, isFlattened, sidesOf } from "../sizes.ts";
import { inputsText } from "../traces.ts";
import type { Seen } from "./seen.ts";
import { silentProblems } from "./silent.ts";

const RESIZES = /resize|crop|interpolate|\bpad|reshape|pool|\[.*::\d/i;

export async function withFullBatches({ tracer, comparison, head, mismatch }: Seen): Promise<Judgement | undefined> {
  const { head: run, base, target } = comparison;
  const mayBeOurs =
    !mismatch ||
    historyOf(mismatch).some(({ kind, label }) => kind === "unknown" || (kind === "input" && label?.endsWith(":0")));
  if (!run.shrunkBatches || head.key !== BUILD_KEY || head.failure?.phase === "build" || !mayBeOurs) return undefined;
  const { build, traces, classes } = await tracer.run("head", {
    build: { ...run.build, fullBatches: true },
    calls: [],
  });
  const fair = { ...run, build, calls: [], traces, classes };
  return passed(traces[0]) ? { comparison: { target, build, base, head: fair }, problems: [] } : undefined;
}

export async function withoutTolerance({ tracer, comparison, head, base }: Seen): Promise<Judgement | undefined> {
  if (head.key !== BUILD_KEY || !passed(base) || !newStumble(comparison)?.isCertain) return undefined;
  const run = await tracer.run("head", { build: { ...comparison.head.build, strict: true }, calls: [] });
  const [trace] = run.traces as [Trace];
  const strict = { ...comparison, build: run.build, head: run };
  const problem: Problem = { rule: "runtime-error", severity: "error", comparison: strict, head: trace, base };
  return trace.failure && { comparison: strict, problems: [problem] };
}

const isSolved = ({ call }: Seen): boolean => !!call?.inputs && !call.stated && call.key === call.subject;

/** Whether the change edited what the input must fit: the first layer, the Linear after a flatten, a size constant. */
function editedInputSize(seen: Seen): boolean {
  const { head, mismatch, changes } = seen;
  if (!isSolved(seen)) return false;
  const [fixed, ...others] = sidesOf(mismatch).filter((size) => !dependsOn(size, "input"));
  if (mismatch) return !!fixed && others.length === 0 && ancestry(fixed).some(({ span }) => changes.wrote(span));
  const { step, frames = [] } = head.failure ?? {};
  return !head.steps.some(({ parameters }) => parameters) && !!changes.at(step?.leaf ? step.built : frames.at(-1));
}

/** Whether head runs only on data of another size than its script declares, which is no new input but a bug. */
function contradictsDeclaration(
  { call, mismatch, changes, comparison: { base, head, target } }: Seen,
  again: Run,
): boolean {
  const { declared = [], key } = call ?? {};
  const models = [...(base?.classes ?? []), ...head.classes].map(({ path }) => path);
  // The data code may have been changed in a way that we cannot read.
  const reshapesData = [...changes.lines, ...changes.removed].some(
    ({ path, ...line }) =>
      path.startsWith(target.path.replace(/[^/]*$/, "")) &&
      !models.includes(path) &&
      RESIZES.test("text" in line ? line.text : line.old),
  );
  if (reshapesData && !declared.some((site) => changes.at(site))) return false;
  // The new search knew no declaration, so it also chose other sizes for axes that had no part in the failure.
  const matters = (name: string, axis: number): boolean =>
    !mismatch || historyOf(mismatch).some(({ label }) => label === `${name}:${axis}` || label === `input0:${axis}`);
  const inputs = again.calls.find((each) => each.key === key)?.inputs ?? {};
  return declared.some(({ value, axes }) =>
    axes.some(([name, axis]) => matters(name, axis) && (inputs[name]?.shape?.[axis] ?? value) !== value),
  );
}

const searches = new WeakMap<Seen, Promise<Run>>();

/** Head alone, with arguments and inputs that are looked for afresh. Nothing unless it then works. */
async function searchedAnew(seen: Seen) {
  const { target, build } = seen.comparison;
  if (isOneSample(seen.head)) return undefined;
  const request = { build: { ...build, undeclared: true }, search: true, probe: editedInputSize(seen) };
  const search = searches.get(seen) ?? seen.tracer.run("head", request);
  searches.set(seen, search);
  const head = await search;
  const retried = traceOf(head, seen.head.subject ?? BUILD_KEY);
  const works = passed(retried) && head.traces.some((trace) => trace.subject && passed(trace));
  // That the same tensors pass once an optional number is given does not excuse the call without.
  const addsOption =
    hasOtherInputs({ base: seen.comparison.head, head }, seen.head) &&
    !!retried &&
    inputsText(retried) === inputsText(seen.head);
  return retried && works && !addsOption && !contradictsDeclaration(seen, head)
    ? { comparison: { target, build, head }, retried }
    : undefined;
}

async function withOtherArguments(seen: Seen): Promise<Judgement | undefined> {
  const { build } = seen.comparison.head;
  const onGuess =
    isGuessed(build) && (!seen.mismatch || sidesOf(seen.mismatch).some((size) => dependsOn(size, "guess")));
  const { comparison } = (onGuess && (await searchedAnew(seen))) || {};
  const differ = JSON.stringify(comparison?.head.build.args) !== JSON.stringify(build.args);
  return comparison && differ ? { comparison, problems: [] } : undefined;
}

async function withNewInput(seen: Seen): Promise<Judgement | undefined> {
  const { comparison, retried } = (editedInputSize(seen) && (await searchedAnew(seen))) || {};
  if (!comparison || !retried) return undefined;
  const { base } = seen.comparison;
  const note: Problem = { rule: "input-changed", severity: "note", comparison, head: retried, base: seen.base };
  return { comparison, problems: [note, ...silentProblems({ ...comparison, base })] };
}

/** An input that fits only because two of its axes were made equal proves nothing. */
const repeatedSizes = ({ inputs }: Trace): number =>
  inputs.reduce((sum, { shape }) => sum + shape.length - new Set(shape).size, 0);

async function withOtherFreeSizes(seen: Seen): Promise<Judgement | undefined> {
  const { mismatch, call, head, tracer } = seen;
  const { base, target } = seen.comparison;
  // A layer's width is no choice of ours.
  const hangsOnFreeAxes =
    mismatch?.relation !== "equal" ||
    (dependsOn(mismatch.actual, "input") && (isFlattened(mismatch.actual) || dependsOn(mismatch.expected, "input")));
  const isFree = isSolved(seen) && hangsOnFreeAxes && !call?.isSizeHinted;
  const { comparison, retried } = (isFree && (await searchedAnew(seen))) || {};
  if (!comparison || !retried || !base || repeatedSizes(retried) > repeatedSizes(head)) return undefined;
  const accepted = await tracer.run("base", { build: inBase(target, base.build), calls: comparison.head.calls });
  return passed(traceOf(accepted, retried.key))
    ? { comparison: { ...comparison, base: accepted }, problems: [] }
    : undefined;
}

/** A stale `Linear(4096, 10)` is not excused because smaller images would fit it. */
export async function withOtherValues(seen: Seen): Promise<Judgement | undefined> {
  return (await withOtherArguments(seen)) ?? (await withNewInput(seen)) ?? withOtherFreeSizes(seen);
}
