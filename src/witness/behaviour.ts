/** Runs a use on base and on head with the same weights and inputs, and says whether it computes the same. */
import { type ComparedUse, percentOf, unknown } from "../diagnose/behaviour/outcome.ts";
import { gapBetween } from "../diagnose/behaviour/prints.ts";
import { undoingOf } from "../diagnose/experiments.ts";
import type { Suspect } from "../diagnose/signs.ts";
import { Draft } from "../repair/draft.ts";
import type { Site, Values, ValuesMode, Witness } from "../trace/protocol.ts";
import type { Print } from "../trace/schema/observations.ts";
import type { Patch, Side } from "../trace/snapshots.ts";
import type { Bench } from "./bench.ts";
import type { Result } from "./executor.ts";

const MODES = ["plain", "training"] as const;
const MOST_UNDONE = 6;
/** Of `limits.seconds`. */
const SHARE_FOR_ONE = 1 / 12;

export interface Use {
  path: string;
  name: string;
  witness: Witness;
}

type Prints = Record<string, Print>;
const NONE: Print = { count: 0, norm: 0, projections: [] };

/** The first that differs. A small one is measured against its fellows, since it may be mostly their rounding. */
function firstGap(before: Prints, after: Prints): { name: string; by: string } | undefined {
  const slack = 1e-6 * Math.max(0, ...Object.values(before).map(({ norm }) => norm));
  const names = [...new Set([...Object.keys(after), ...Object.keys(before)])];
  const gaps = names.map((name) => ({ name, gap: gapBetween(before[name] ?? NONE, after[name] ?? NONE, slack) }));
  const found = gaps.find(({ gap }) => gap > 0);
  return found && { name: found.name, by: `by ${percentOf(found.gap)}` };
}

function differenceIn(before: Values, after: Values): string | undefined {
  const [outputs, gradients, state] = (["outputs", "gradients", "state"] as const).map((part) =>
    firstGap(before[part], after[part]),
  );
  if (outputs && before.outputs[outputs.name]?.count !== after.outputs[outputs.name]?.count)
    return "its outputs differ from base's in number or shape";
  if (outputs) return `with the same inputs, outputs differ from base's ${outputs.by}`;
  if (state) return `with the same inputs, after a call \`${state.name}\` differs from base's ${state.by}`;
  return (
    gradients && `outputs are equal, and the gradient of \`${gradients.name}\` differs from base's ${gradients.by}`
  );
}

function observe({ executor }: Bench, tree: Side | Patch, runs: readonly { witness: Witness; values: ValuesMode }[]) {
  const seconds = executor.seconds * SHARE_FOR_ONE;
  return executor.execute(
    tree,
    runs.map(({ witness, values }) => ({ witness, values, seconds, repeats: [] })),
  );
}

interface Pair {
  values: ValuesMode;
  witness: Witness;
  base: Result & { values: Values };
  head: Result & { values: Values };
}

/** Those that passed on both sides, from the same start. */
async function pairsOf(bench: Bench, runs: readonly { witness: Witness; values: ValuesMode }[]): Promise<Pair[]> {
  const [bases, heads] = await Promise.all([observe(bench, "base", runs), observe(bench, "head", runs)]);
  return runs.flatMap((run, at) => {
    const [base, head] = [bases[at], heads[at]];
    const isFair = base?.values && head?.values && !firstGap(base.values.inputs, head.values.inputs);
    return isFair ? [{ ...run, base, head } as Pair] : [];
  });
}

const differs = ({ base, head }: Pair): boolean => !!differenceIn(base.values, head.values);

/** The changed line that ran and whose undoing gives base's result again. Without `mayUndo`, the first that ran. */
async function siteOf(bench: Bench, pair: Pair, { path }: Use, mayUndo: boolean): Promise<Site | undefined> {
  const { changes, change } = bench;
  const lines = pair.head.reached.flatMap((site) => changes.at(site) ?? []).sort((a, b) => a.line - b.line);
  const others = [...changes.lines, ...changes.removed].filter((each) => each.path === path);
  const suspects: Suspect[] = [...new Set([...lines, ...others])];
  for (const suspect of mayUndo && suspects.length > 1 ? suspects.slice(0, MOST_UNDONE) : []) {
    const draft = await new Draft(change.head).with(undoingOf(suspect, bench));
    const [undone] = draft ? await observe(bench, draft.patch, [pair]) : [];
    if (undone?.values && !differenceIn(pair.base.values, undone.values)) return suspect;
  }
  return suspects[0];
}

async function outcomeOf(bench: Bench, use: Use, pairs: readonly Pair[], mayUndo: boolean): Promise<ComparedUse> {
  const { path, name, witness } = use;
  const about = { path, name, witness };
  const steady = (pair: Pair): boolean => !pair.base.values.hasDrawn && !pair.head.values.hasDrawn;
  const [unlike] = pairs.filter(differs);
  if (unlike && !steady(unlike)) return { ...about, ...unknown("it draws random numbers, and may draw others now") };
  // Rounding can grow on the way through a deep model, and all but goes in double precision.
  const [exact] = unlike?.values === "training" ? await pairsOf(bench, [{ witness, values: "double" }]) : [];
  if (unlike && (!exact || differs(exact))) {
    const { path, line } = (await siteOf(bench, unlike, use, mayUndo)) ?? {};
    const summary = differenceIn(unlike.base.values, unlike.head.values) ?? "";
    return { ...about, status: "differs", summary, site: path && line ? { path, line } : undefined };
  }
  const telling = pairs.filter(
    ({ head: { values } }) => Object.keys({ ...values.outputs, ...values.state }).length > 0,
  );
  if (telling.length === 0) return { ...about, ...unknown("no call of it gives values on both sides") };
  // The same choice can come from other scores, so it vouches for no line.
  const fine = telling.filter(({ head }) => !head.values.isCoarse);
  const shown = {
    what: `\`${name}\``,
    head: fine.flatMap(({ head }) => head.reached),
    base: fine.flatMap(({ base }) => base.reached),
    sites: [],
    calls: fine.flatMap(({ head }) => head.values.ran),
  };
  const hasGradients = fine.some(({ head }) => Object.keys(head.values.gradients).length > 0);
  const summary = `same as before: with the same inputs, outputs${hasGradients ? " and gradients" : ""} are equal to base's`;
  return {
    ...about,
    shown,
    ...(fine.length > 0 ? { status: "same", summary } : unknown("its result hides its values")),
  };
}

export async function compareUses(bench: Bench, uses: readonly Use[], mayUndo: boolean): Promise<ComparedUse[]> {
  const modes = bench.executor.framework?.name === "pytorch" ? MODES : MODES.slice(0, 1);
  const pairs = await pairsOf(
    bench,
    uses.flatMap(({ witness }) => modes.map((values) => ({ witness, values }))),
  );
  const own = (use: Use): Pair[] => pairs.filter(({ witness }) => witness === use.witness);
  return Promise.all(uses.map((use) => outcomeOf(bench, use, own(use), mayUndo)));
}
