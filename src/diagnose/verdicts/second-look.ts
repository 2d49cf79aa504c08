/** Runs that tell a fault of the change from a fault of our own choices. Each gives a fairer judgement, or nothing. */
import { type Comparison, inBase } from "../trace/compare.ts";
import {
  BUILD_KEY,
  type Call,
  isGuessed,
  passed,
  type Run,
  type Site,
  type Trace,
  traceOf,
} from "../trace/protocol.ts";
import type { Case, Judgement } from "./case.ts";
import { editedInputSize, hangsOnFreeAxes } from "./evidence.ts";
import { silentProblems } from "./observations.ts";
import { ancestry, dependsOn, type Mismatch, mismatchOf } from "./sizes.ts";

const RESIZES = /resize|crop|interpolate|\bpad|reshape|pool|\[.*::\d/i;

/** We made the script's batches smaller, which its code may not expect. */
export async function withFullBatches(facts: Case, first: Comparison, head: Trace): Promise<Judgement | undefined> {
  const { head: run, base, target } = first;
  const mismatch = mismatchOf(head);
  const sizes = mismatch ? [mismatch.expected, mismatch.actual].flatMap(ancestry) : [];
  const mayBeOurs =
    !mismatch || sizes.some(({ kind, label }) => kind === "unknown" || (kind === "input" && label?.endsWith(":0")));
  if (!run.shrunkBatches || head.key !== BUILD_KEY || head.failure?.phase === "build" || !mayBeOurs) return undefined;
  const full = await facts.tracer.run("head", { build: { ...run.build, fullBatches: true }, calls: [] });
  if (!passed(full.traces[0])) return undefined;
  const fair = { ...run, build: full.build, calls: [], traces: full.traces, classes: full.classes };
  return { comparison: { target, build: full.build, base, head: fair }, problems: [] };
}

/** Base passes and head fails with arguments or inputs of our own making. Were they still fair to head? */
export async function withOtherGuesses(facts: Case, first: Comparison, head: Trace): Promise<Judgement | undefined> {
  const { tracer, changes } = facts;
  const { target, build, base, head: run } = first;
  const call = run.calls.find(({ key }) => key === head.key);
  const mismatch = mismatchOf(head);
  const onGuess =
    isGuessed(run.build) &&
    (!mismatch || [mismatch.expected, mismatch.actual].some((size) => dependsOn(size, "guess")));
  const isSolved = call?.inputs !== undefined && !call.stated && call.key === call.subject;
  const isResized = isSolved && editedInputSize(head, mismatch, changes);
  const onFreeAxes = isSolved && hangsOnFreeAxes(mismatch) && !call.source?.includes("sized as");
  if (!onGuess && !isResized && !onFreeAxes) return undefined;
  const isDeclared = !!call?.declared?.length && !reshapesData(facts, first, call.declared);

  const again = await tracer.run("head", { build: { ...build, undeclared: true }, search: true, probe: isResized });
  const retried = traceOf(again, call?.subject ?? BUILD_KEY);
  if (!retried || !passed(retried) || !again.calls.some(({ key }) => passed(traceOf(again, key)))) return undefined;
  if (call && isDeclared && contradictsDeclaration(call, mismatch, again)) return undefined;
  const comparison = { target, build, head: again };
  if (onGuess && JSON.stringify(again.build.args) !== JSON.stringify(run.build.args))
    return { comparison, problems: [] };
  if (isResized)
    return {
      comparison,
      problems: [
        { rule: "input-changed", severity: "note", comparison, head: retried, base: traceOf(base, retried.key) },
        ...silentProblems({ ...comparison, base }),
      ],
    };
  // Where base takes the new input too, the old one was only our choice.
  const accepted = base && (await tracer.run("base", { build: inBase(target, base.build), calls: again.calls }));
  const isFree = onFreeAxes && passed(traceOf(accepted, retried.key)) && keepsWidths(head, retried);
  return isFree ? { comparison: { ...comparison, base: accepted }, problems: [] } : undefined;
}

/** The data code may have been changed in a way that we cannot read. */
function reshapesData(facts: Case, first: Comparison, declared: readonly Site[]): boolean {
  const models = new Set([first.base, first.head].flatMap((run) => run?.classes.map(({ path }) => path) ?? []));
  const { changes } = facts;
  const folder = first.target.path.replace(/[^/]*$/, "");
  const isRead = declared.some((site) => changes.at(site));
  return (
    !isRead &&
    [...changes.lines, ...changes.removed].some(
      (line) =>
        line.path.startsWith(folder) && !models.has(line.path) && RESIZES.test("text" in line ? line.text : line.old),
    )
  );
}

/** Whether head runs only on data of another size than its script declares, which is no new input but a bug. */
function contradictsDeclaration({ key, declared = [] }: Call, mismatch: Mismatch | undefined, again: Run): boolean {
  const involved = mismatch && [mismatch.expected, mismatch.actual].flatMap(ancestry).map(({ label }) => label);
  // The new search knew no declaration, so it also chose other sizes for axes that had no part in the failure.
  const matters = (name: string, axis: number): boolean =>
    !involved || involved.some((label) => label === `${name}:${axis}` || label === `input0:${axis}`);
  const inputs = again.calls.find((call) => call.key === key)?.inputs ?? {};
  return declared.some(({ value, axes }) =>
    axes.some(([name, axis]) => matters(name, axis) && (inputs[name]?.shape?.[axis] ?? value) !== value),
  );
}

/** An input that fits only because two of its axes were made equal proves nothing. */
function keepsWidths(failed: Trace, retried: Trace): boolean {
  const repeats = ({ inputs }: Trace): number =>
    inputs.reduce((sum, { shape }) => sum + shape.length - new Set(shape).size, 0);
  return repeats(retried) <= repeats(failed);
}
