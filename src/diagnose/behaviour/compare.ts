/** Says of each model that ran on both sides whether it behaves as before. */
import { isDeepStrictEqual } from "node:util";
import { parsePlain } from "../../python/plain-tree.ts";
import type { Target } from "../../select/plan.ts";
import { trains } from "../../select/roles.ts";
import { inTime } from "../../support/deadline.ts";
import { buildOf, type Comparison, newStumble, resizingIn, setsNewOption } from "../../trace/compare.ts";
import { keyOf } from "../../trace/coverage.ts";
import { isGuessed, type Site } from "../../trace/protocol.ts";
import { compareSmallFirst } from "../../trace/small-first.ts";
import type { ChangedLines } from "../changed-lines.ts";
import type { Case } from "../problem.ts";
import { comparedIn, isCalledOtherwise } from "./calls.ts";
import { type Edit, editsToCompare } from "./edits.ts";
import { inPart, leftOut, ownedBy, usesOf } from "./extent.ts";
import { type Compared, type ComparedUse, TOO_LARGE } from "./outcome.ts";
import { comparedTraining } from "./training.ts";
import { ownerOfUse } from "./uses.ts";

const PRECEDENCE = ["differs", "resized", "same", "not-compared"];
const MOST_RUNS_ALONE = 6;

export interface Behaviours {
  /** One entry for each model. */
  compared: Compared[];
  /** Under `--expect-same`: those that were not shown to be the same, nor to differ. */
  unsure: Compared[];
  /** And the changed lines that no comparison ran, and that no entry speaks for. */
  leftOut: Site[];
}

/** A part may well do otherwise with the same arguments, if the change gives it others. Its model is what counts. */
function isBuiltOtherwise({ comparison: { target, head }, status }: Compared, changes: ChangedLines): boolean {
  return (
    target.kind === "class" && isGuessed(head.build) && status !== "same" && isCalledOtherwise(target.name, changes)
  );
}

/** Weights that cannot be matched are still known to differ if there are more or fewer of them. */
export function resizing({ status, comparison, trace }: Compared): string | undefined {
  const sizes = status === "not-compared" ? resizingIn(comparison, trace) : undefined;
  return sizes && `it has ${sizes.now} parameters, and had ${sizes.old}`;
}

/** A test or a demonstration may show another size of a class that is as it was. A script that trains may not. */
async function isOtherSample(compared: Compared, all: readonly Compared[], { change }: Case): Promise<boolean> {
  if (!resizing(compared)) return false;
  const { kind, path } = compared.comparison.target;
  const isKept = all.some(
    ({ trace, status, comparison }) =>
      isDeepStrictEqual(trace.model, compared.trace.model) && status === "same" && !comparison.build.overrides,
  );
  if (!isKept) return false;
  const script = kind === "script" && (await parsePlain(path, (await change.head.text(path)) ?? ""));
  return script ? !trains(script) : kind === "test";
}

async function fairOnes(facts: Case, all: readonly Compared[]): Promise<Compared[]> {
  const isSample = await Promise.all(all.map((each) => isOtherSample(each, all, facts)));
  return all.filter((each, at) => !isSample[at] && !isBuiltOtherwise(each, facts.changes));
}

/** The most telling of each model's entries. */
function oneForEach(all: readonly Compared[]): Compared[] {
  // A script builds the model at the size that the project trains.
  const rank = (each: Compared): number =>
    4 * PRECEDENCE.indexOf(resizing(each) ? "resized" : each.status) +
    2 * Number(!!each.comparison.build.overrides) +
    Number(each.comparison.target.kind !== "script");
  const ranked = all.toSorted((a, b) => rank(a) - rank(b));
  return ranked.filter((each) => ranked.find((other) => keyOf(other) === keyOf(each)) === each);
}

/** A definition that a script ran was spared calls of its own, which are all that can compare some of its lines. */
async function runsFor(open: readonly Edit[], facts: Case, targets: readonly Target[]) {
  const holds = ({ path, name }: Target): boolean => open.some((edit) => edit.path === path && edit.owner === name);
  const alone = targets
    .filter((target) => target.kind !== "script" && target.kind !== "test" && target.basePath && holds(target))
    .filter(({ framework }) => framework.name === "pytorch")
    .slice(0, MOST_RUNS_ALONE)
    .map((target) => inTime(compareSmallFirst(facts.tracer, target, buildOf(target), true)));
  return (await Promise.all(alone)).flatMap((each) => (each ? [{ ...each, isOnlyProbed: true }] : []));
}

/** The models' own calls, compared. */
export interface ModelsCompared {
  all: Compared[];
  comparisons: readonly Comparison[];
  /** The edits that those left out, outside the models that are known to differ. */
  open: Edit[];
  edits: Edit[];
}

function outside(models: readonly Compared[], edits: readonly Edit[], known: Omit<ModelsCompared, "open" | "edits">) {
  const owners = models.map((each) => ownedBy(each, known.all, known.comparisons));
  return edits.filter((edit) => !owners.some((owns) => owns(edit)));
}

/** Whoever expects the same waits for more runs: the scripts' training steps, and calls for the lines that are left. */
export async function compareModels(
  facts: Case,
  targets: readonly Target[],
  comparisons: readonly Comparison[],
  expectSame: boolean,
): Promise<ModelsCompared> {
  const callsIn = async (some: readonly Comparison[]) =>
    (await Promise.all(some.map((each) => comparedIn(facts, each)))).flat();
  const fair = comparisons.filter((each) => !each.isUnprobed);
  const alike = fair.filter((each) => !setsNewOption(each) && !each.build.options && !newStumble(each));
  let all = await fairOnes(facts, await callsIn(alike));
  const edits = await editsToCompare(facts, targets, comparisons);
  if (expectSame) {
    const isOpen = (each: Comparison): boolean => all.every((one) => one.comparison !== each || one.status === "same");
    const scripts = alike.filter((each) => !each.build.overrides && isOpen(each));
    all.push(...(await Promise.all(scripts.map((each) => comparedTraining(facts, each)))).flat());
  }
  const stillOpen = async (): Promise<Edit[]> => {
    const differing = oneForEach(all).filter((each) => each.status === "differs" || resizing(each));
    return outside(differing, await leftOut(edits, all, [], facts), { all, comparisons });
  };
  let open = await stillOpen();
  if (expectSame && open.length > 0) {
    const more = await callsIn(await runsFor(open, facts, targets));
    all = await fairOnes(facts, [...all, ...more.filter(({ status }) => status !== "not-compared")]);
    open = await stillOpen();
  }
  return { all, comparisons, open, edits };
}

/** What those and the `uses` of functions and methods amount to. */
export async function behavioursOf(
  facts: Case,
  known: ModelsCompared,
  uses: readonly ComparedUse[],
  expectSame: boolean,
): Promise<Behaviours> {
  const { all, comparisons, edits } = known;
  const differing = uses.filter(({ status }) => status === "differs");
  const isExplained = ({ path, owner }: Edit): boolean =>
    differing.some((use) => ownerOfUse(use) === keyOf({ path, name: owner ?? "" }));
  const open = (await leftOut(edits, all, uses, facts)).filter((edit) => !isExplained(edit));
  const compared = oneForEach(all).map((each): Compared => {
    const [use] = each.status === "same" ? usesOf(each, differing) : [];
    if (use?.status !== "differs") return inPart(each, all, uses, open.filter(ownedBy(each, all, comparisons)));
    return {
      ...each,
      status: "differs",
      summary: `in a call of \`${use.name}\`, ${use.summary}`,
      site: use.site,
      isByUse: true,
    };
  });
  // The parts of a large model answer for it, if they had all of its changed lines.
  const isAnswered = (each: Compared): boolean =>
    each.status === "same" || (each.summary.endsWith(TOO_LARGE) && !open.some(ownedBy(each, all, comparisons)));
  const unlike = expectSame ? compared.filter((each) => !isAnswered(each)) : [];
  const unsure = unlike.filter((each) => each.status !== "differs" && !resizing(each));
  return { compared, unsure, leftOut: expectSame ? outside(unlike, open, known) : [] };
}
