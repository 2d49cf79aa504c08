/** Notes on what a change did to a model that runs on both sides: its cost, its results and its checkpoints. */
import type { Finding, Location } from "../finding/finding.ts";
import type { Comparison } from "../trace/compare.ts";
import { passed, type Step, type Trace, traceOf } from "../trace/protocol.ts";
import type { Profile } from "../trace/schema/observations.ts";
import type { ChangedLine, ChangedLines } from "./changed-lines.ts";
import { nameOf } from "./problem.ts";
import { inputsText } from "./traces.ts";

const MOST_MODELS = 4;
const MOST_KEYS = 4;
/** Reordered sums differ by less than this share of the largest value. */
const ROUNDING = 1e-3;

interface Pair {
  name: string;
  base: Trace;
  head: Trace;
  before: Profile;
  after: Profile;
}

function scaled(value: number, step: number, units: readonly string[]): string {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(value || 1) / Math.log(step))));
  return `${Number((value / step ** power).toPrecision(3))}${units[power]}`;
}
const count = (value: number): string => scaled(value, 1000, ["", "k", "M", "G", "T"]);
const bytes = (value: number): string => scaled(value, 1024, [" B", " KiB", " MiB", " GiB"]);

const MEASURES = [
  ["parameters", "parameters", count],
  ["flops", "FLOPs", count],
  ["activationBytes", "activation memory", bytes],
  ["peakBytes", "peak GPU memory", bytes],
] as const;

function costChanges({ base, head, before, after }: Pair): string[] {
  const isSameCall = inputsText(base) === inputsText(head);
  return MEASURES.flatMap(([key, label, format]) => {
    const [old, now] = [before[key], after[key]];
    if (old === undefined || now === undefined || old === now || (key !== "parameters" && !isSameCall)) return [];
    const percent = old > 0 ? (100 * (now - old)) / old : 100;
    if (key !== "parameters" && Math.abs(percent) < 1) return [];
    const change = Math.abs(percent) < 1 ? `${now - old}` : `${Math.round(percent)}%`;
    return [`${label} ${format(old)} -> ${format(now)} (${now > old ? "+" : ""}${change})`];
  });
}

function checkpointChanges({ before: { state: old = {} }, after: { state: now = {} } }: Pair): string[] {
  const kinds = {
    added: Object.keys(now).filter((key) => !Object.hasOwn(old, key)),
    removed: Object.keys(old).filter((key) => !Object.hasOwn(now, key)),
    reshaped: Object.keys(now).filter((key) => Object.hasOwn(old, key) && old[key]?.join() !== now[key]?.join()),
  };
  return Object.entries(kinds).flatMap(([kind, keys]) => {
    const shown = keys.slice(0, MOST_KEYS).map((key) => `\`${key}\``);
    const more = keys.length > MOST_KEYS ? ` and ${keys.length - MOST_KEYS} more` : "";
    return keys.length > 0 ? [`${kind}: ${shown.join(", ")}${more}`] : [];
  });
}

/** The largest difference as a share of the largest value; nothing where the two cannot be compared. */
function outputGap({ before, after }: Pair): number | undefined {
  const [old = [], now = []] = [before.outputSample, after.outputSample];
  const isFair =
    old.length > 0 && old.length === now.length && before.inputSample?.join() === after.inputSample?.join();
  if (!isFair) return undefined;
  const gap = Math.max(...now.map((value, index) => Math.abs(value - (old[index] ?? 0))));
  return gap / (Math.max(...old.map(Math.abs)) || 1);
}

function notesOn(pair: Pair, cause: Location): Finding[] {
  const { name, head } = pair;
  const note = (rule: Finding["rule"], message: string, details: string[] = []): Finding => ({
    ...{ rule, severity: "note", message, cause, models: [name] },
    ...(details.length > 0 && { details }),
  });
  const [costs, keys] = [costChanges(pair), checkpointChanges(pair)];
  const gap = keys.length === 0 ? outputGap(pair) : undefined;
  const results =
    gap === undefined
      ? []
      : gap < ROUNDING
        ? ["with the same weights, outputs in eval mode are equal to base's"]
        : [`with the same weights, outputs in eval mode differ from base's by up to ${Math.ceil(100 * gap)}%`];
  const effects = [...costs, ...results];
  return [
    ...(effects.length > 0
      ? [note("model-effects", `\`${name}\`: ${effects.join("; ")}`, [`with inputs ${inputsText(head)}`])]
      : []),
    ...(keys.length > 0
      ? [
          note(
            "checkpoint-changed",
            `the \`state_dict\` of \`${name}\` changed, so old checkpoints will not load unless a hook converts them`,
            keys,
          ),
        ]
      : []),
  ];
}

function pairsIn(comparison: Comparison): Pair[] {
  return comparison.head.traces.flatMap((head) => {
    const base = traceOf(comparison.base, head.key);
    const [before, after] = [base?.probed?.profile, head.probed?.profile];
    return base && before?.state && after?.state && passed(head)
      ? [{ name: nameOf(comparison, head), base, head, before, after }]
      : [];
  });
}

/** A changed line that made or ran a part of the model. */
function placeIn({ head, before, after }: Pair, changes: ChangedLines): Location | undefined {
  const altered = Object.keys(after.state ?? {}).filter(
    (key) => before.state?.[key]?.join() !== after.state?.[key]?.join(),
  );
  const owners = head.steps.filter(({ leaf, layer }) => leaf && altered.some((key) => key.startsWith(`${layer}.`)));
  const changedAt = (steps: readonly Step[]): ChangedLine | undefined =>
    steps
      .flatMap(({ built, site }) => [built ?? [], site ?? []].flat())
      .map((site) => changes.at(site))
      .find((each) => each?.pieces.length && !/super\(/.test(each.text));
  const resizes = ({ pieces }: ChangedLine): boolean =>
    pieces.some(({ old, text }) => /^\d+$/.test(old) && altered.some((key) => after.state?.[key]?.includes(+text)));
  const line =
    changedAt(owners) ??
    changes.lines.find(resizes) ??
    changedAt(head.steps) ??
    [...changes.lines, ...changes.removed].find(({ path }) => path === head.model?.path);
  return line && { path: line.path, line: line.line, endLine: line.line };
}

export function effectNotes(comparisons: readonly Comparison[], changes: ChangedLines): Finding[] {
  const plain = comparisons.filter(({ build, isOnlyProbed }) => !build.overrides && !build.options && !isOnlyProbed);
  // A script builds the model at the size that the project trains.
  const pairs = plain
    .toSorted((a, b) => +(b.target.kind === "script") - +(a.target.kind === "script"))
    .flatMap(pairsIn);
  const notes = pairs
    .filter(
      (pair) =>
        pairs.find(({ name, head }) => name === pair.name && head.model?.path === pair.head.model?.path) === pair,
    )
    .map((pair) => {
      const [anyLine] = [...changes.lines, ...changes.removed];
      const isAltered = costChanges(pair).length + checkpointChanges(pair).length > 0;
      const elsewhere = isAltered && anyLine ? { path: anyLine.path, line: anyLine.line, endLine: anyLine.line } : null;
      const place = placeIn(pair, changes) ?? elsewhere;
      return place ? notesOn(pair, place) : [];
    });
  return notes
    .filter((each) => each.length > 0)
    .slice(0, MOST_MODELS)
    .flat();
}
