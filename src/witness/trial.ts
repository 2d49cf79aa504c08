/** Runs suspicions on head, on base and with their patches. */
import { draftOf } from "../repair/replacements.ts";
import { inTime } from "../support/deadline.ts";
import type { Witness } from "../trace/protocol.ts";
import type { Bench } from "./bench.ts";
import { type Result, repeating } from "./executor.ts";
import { type Mend, verifyPatch } from "./patches.ts";
import type { Suspicion } from "./suspicion.ts";
import { verdictOf, type WitnessRuns } from "./verdicts.ts";

const MOST_OTHERS = 3;

export interface Trial extends WitnessRuns {
  suspicion: Suspicion;
  mend?: Mend;
  /** Why its patch was not taken. */
  patchFault?: string;
  /** The words that give its use ground. */
  quote?: { path?: string; text: string };
}

/** Those that a patch must leave passing. Namesakes of the one that it mends go first, since they use the same code. */
export function passingIn(trials: readonly Trial[], mended?: Trial): Witness[] {
  const isOther = ({ suspicion }: Trial): number => Number(suspicion.name !== mended?.suspicion.name);
  const passing = trials.filter(({ head }) => head.status === "passed").sort((a, b) => isOther(a) - isOther(b));
  return passing.slice(0, MOST_OTHERS).map(({ suspicion }) => suspicion.witness);
}

export async function withPatch(bench: Bench, trial: Trial, others: readonly Witness[]): Promise<Trial> {
  const { patch, witness, writtenBy } = trial.suspicion;
  if (!patch || verdictOf(trial).kind !== "fails") return trial;
  const draft = await draftOf(patch, bench.change.head, () => true);
  const mend = typeof draft === "string" ? draft : await verifyPatch(bench, draft, witness, others);
  return typeof mend === "string"
    ? { ...trial, patchFault: mend }
    : { ...trial, mend: { ...mend, writtenBy }, mendedAt: mend.at, patchFault: undefined };
}

export async function tryAll(
  bench: Bench,
  suspicions: readonly Suspicion[],
  earlier: readonly Trial[] = [],
): Promise<Trial[]> {
  const { executor } = bench;
  const witnesses = suspicions.map(({ witness }) => witness);
  // Base runs beside head, and is called off if nothing fails there.
  const forBase = executor.deadline.copy();
  const onHead = executor.execute("head", repeating(witnesses, "failure")).then((results) => {
    if (results.every(({ status }) => ["passed", "own", "lacking", "stopped"].includes(status)))
      forBase.bringForward(0);
    return results;
  });
  const [heads, bases] = await Promise.all([
    onHead,
    inTime(executor.execute("base", repeating(witnesses, "pass", "failure"), forBase)),
  ]);
  if (!bases) executor.deadline.signal.throwIfAborted();
  const trials = await Promise.all(
    suspicions.map(async (suspicion, index): Promise<Trial> => {
      const head = heads[index] as Result;
      const replaces = head.replaced.length > 0 && head.status !== "passed" ? [suspicion.witness] : [];
      const [unreplaced] = await executor.execute(
        "head",
        repeating(replaces).map((task) => ({ ...task, keepsOriginals: true })),
      );
      const isVouchedFor = !suspicion.writtenBy && !suspicion.origin;
      return {
        suspicion,
        head,
        base: bases?.[index],
        unreplaced,
        isVouchedFor,
        ground: isVouchedFor ? "offered" : suspicion.ground,
        noValueHelps: suspicion.noValueHelps,
      };
    }),
  );
  const others = passingIn([...earlier, ...trials]);
  return Promise.all(trials.map((trial) => withPatch(bench, trial, others)));
}
