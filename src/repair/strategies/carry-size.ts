/** Makes two sizes agree by editing the one that the change forgot, where it is written. */
import type { ChangedLines } from "../../diagnose/changed-lines.ts";
import { isFlattened } from "../../diagnose/evidence.ts";
import { ancestry, dependsOn, type Mismatch, type Size } from "../../diagnose/sizes.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { asOperand, type Wording, wordingsFor } from "../size-expressions.ts";
import { type Slot, type Way, waysToSet } from "../size-slots.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../strategy.ts";

const LARGE_DIVISOR = 4;
const SYMMETRIC = /^(r?i?(add|sub|mul)|cat|concat|concatenate|stack|matmul|bmm)$/i;

/** The values that would satisfy the relation, nearest first. */
function wantedFor(
  side: "expected" | "actual",
  { expected, actual, relation }: Mismatch,
  isGrouped: boolean,
): number[] {
  const other = side === "expected" ? actual : expected;
  if (relation !== "divides") return side === "actual" && relation === "bounds" ? [] : [other.value];
  if (side === "actual") return [];
  const divisors = Array.from({ length: Math.min(actual.value, 4096) }, (_, index) => index + 1).filter(
    (n) => n > 1 && actual.value % n === 0,
  );
  const nearest = divisors.sort((a, b) => Math.abs(a - expected.value) - Math.abs(b - expected.value));
  // A large size that should divide another is one that should equal it, such as the length of a flattened row.
  return expected.value * LARGE_DIVISOR > actual.value
    ? [actual.value, ...nearest.slice(0, 1)]
    : [...nearest.slice(0, 2), ...(isGrouped ? [actual.value] : [])];
}

/** Whether the change rewrote the size, as opposed to writing it on a new line. */
function wasRewritten({ span }: Size, changes: ChangedLines): boolean {
  return (
    !!span &&
    changes.within(span).some(({ line, pieces }) => line.old !== undefined && pieces.some(({ old }) => old !== ""))
  );
}

async function directionsWording({ draft }: Situation, { size, wanted }: Slot, other: Size): Promise<Wording[]> {
  const isBidirectional = ancestry(other).some(({ label }) => label === "two directions");
  const node = size.span && isBidirectional && wanted === 2 * size.value ? await draft.nodeAt(size.span) : undefined;
  const keywords =
    node
      ?.above("function_definition")
      ?.descendants()
      .filter(({ type }) => type === "keyword_argument") ?? [];
  const flag = keywords.find((each) => each.child("name")?.text === "bidirectional")?.child("value");
  return node && flag && flag.type !== "true"
    ? [{ text: `${asOperand(node)} * (2 if ${flag.text} else 1)`, penalty: -1 }]
    : [];
}

/** A size that is wrong only with a flag set must stay as it is without the flag. */
function underFlag({ problem }: Situation, node: PlainNode, text: string): string {
  const { overrides, options } = problem.comparison.build;
  const scope = node.above("function_definition");
  // An option of the script, such as `args.deep`, can be read anywhere in the file.
  const global = node
    .above("module")
    ?.descendants()
    .filter(({ type, text }) => type === "attribute" && /^(?!self|config|cfg)\w+\.\w+$/.test(text));
  const words = new Set([...(scope?.descendants() ?? []), ...(global ?? [])].map((each) => each.text));
  const flags = Object.entries({ ...options, ...overrides }).flatMap(([name, value]) => {
    const flag = [...words].find((word) => word === name || (/^[\w.]+$/.test(word) && word.endsWith(`.${name}`)));
    return flag && typeof value === "boolean" ? [{ flag, value }] : [];
  });
  const branch = node.above("if_statement", "conditional_expression");
  const [only] = flags.filter(({ flag }) => !branch?.text.includes(flag) && !text.includes(flag));
  if (!only || node.parent?.type === "binary_operator") return text;
  return only.value ? `${text} if ${only.flag} else ${node.text}` : `${node.text} if ${only.flag} else ${text}`;
}

async function candidatesFor(situation: Situation, way: Way, other: Size, cost: number): Promise<Candidate[]> {
  const { draft, changes } = situation;
  const ranges = await Promise.all(way.slots.map(({ size }) => draft.range(size.span as NonNullable<Size["span"]>)));
  const [slot] = way.slots as [Slot];
  const known = new Set(ancestry(other).map(({ value }) => value));
  if (slot.size.kind !== "passed") {
    const isCarried = way.slots.every(({ size, wanted }) => changes.turned(size.value, wanted));
    const isExplained =
      !way.isFactor || way.slots.every(({ size, wanted }) => known.has(wanted) && !known.has(size.value));
    const penalty = (isCarried ? 0.7 : isExplained ? 1.2 : way.slots.length > 1 ? 2.2 : 3.5) + way.depth / 100;
    // A value in a configuration file is there to be set, and the code that reads it should stay.
    const bonus = slot.size.kind === "config" && !way.isFactor ? 1.5 : 0;
    const splices = ranges.map((range, index) => ({ ...range, text: String(way.slots[index]?.wanted) }));
    return [{ splices, cost: cost + penalty - bonus }];
  }
  const node = slot.size.span && (await draft.nodeAt(slot.size.span));
  if (!node || !ranges[0] || dependsOn(slot.size, "input")) return [];
  const wordings = [
    ...(await directionsWording(situation, slot, other)),
    ...wordingsFor(node, slot.size, slot.wanted, other),
  ];
  const range = ranges[0];
  return wordings.map(({ text, penalty }) => ({
    splices: [{ ...range, text: underFlag(situation, node, text) }],
    cost: cost + penalty + way.depth / 4 + Number(way.isFactor),
  }));
}

export const carrySize: Strategy = async (situation) => {
  const { mismatch, changes, trace } = situation;
  if (!mismatch) return [];
  const isSymmetric = SYMMETRIC.test(trace.failure?.step?.op.replace(/_$/, "") ?? "");
  const candidates: Candidate[] = [];
  for (const side of ["expected", "actual"] as const) {
    const [size, other] =
      side === "expected" ? [mismatch.expected, mismatch.actual] : [mismatch.actual, mismatch.expected];
    const theirs = new Set(ancestry(other));
    const own = ancestry(size).filter((each) => !theirs.has(each));
    const isRewritten = own.some((each) => wasRewritten(each, changes));
    const othersRewritten = [...theirs].some((each) => !ancestry(size).includes(each) && wasRewritten(each, changes));
    // A width that has to match a length or an image's side means that the axes are mixed up.
    if (side === "expected" && !isRewritten && !othersRewritten && isMisplacedAxis(other, situation)) continue;
    for (const wanted of wantedFor(side, mismatch, /groups/.test(trace.failure?.message ?? ""))) {
      for (const way of waysToSet(size, wanted, other, theirs)) {
        const undoes = way.slots.some((slot) =>
          ancestry(slot.size).some(
            (each) => each.kind !== "measured" && own.includes(each) && wasRewritten(each, changes),
          ),
        );
        const isCarried = way.slots.every((slot) => changes.turned(slot.size.value, slot.wanted));
        const isProducer = side === "actual" && !isSymmetric;
        // What feeds a layer follows that layer only where the change moved the layer's size and left its twin.
        if (isProducer && !(othersRewritten && !undoes && (isCarried || !way.isFactor))) continue;
        if (undoes && !othersRewritten && (way.depth > 2 || side === "actual" || isStatedInput(other))) continue;
        const cost =
          undoes && !othersRewritten
            ? COST.undoes
            : undoes
              ? COST.mends
              : isProducer || (isSymmetric && side === "actual")
                ? COST.carries + 1
                : COST.carries;
        candidates.push(
          ...(await candidatesFor(
            situation,
            way,
            other,
            cost + (mismatch.relation === "divides" && !isCarried ? 2 : 0),
          )),
        );
      }
    }
  }
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, 8);
};

/** A first layer that was changed away from the data may be ahead of the data; taking that back could be wrong. */
function isStatedInput(size: Size): boolean {
  return ancestry(size)
    .slice(0, 2)
    .some(({ kind }) => kind === "input");
}

/** Whether a layer gets a free axis of the input where, on base, it got the same shape in another order. */
function isMisplacedAxis(actual: Size, { trace, problem }: Situation): boolean {
  if (isFlattened(actual)) return false;
  const given = trace.failure?.step?.inputs[0] ?? [];
  const fitsElsewhere = given.slice(1).includes(mismatchValue(trace) ?? -1);
  const isFree = dependsOn(actual, "input") && !isStatedInput(actual);
  return (
    (fitsElsewhere && given.length > 2 && (dependsOn(actual, "input") || !!problem.base)) ||
    (isFree && !!trace.failure?.step?.leaf)
  );
}

function mismatchValue({ failure, origins }: Situation["trace"]): number | undefined {
  return origins[failure?.mismatch?.expected ?? -1]?.value;
}
