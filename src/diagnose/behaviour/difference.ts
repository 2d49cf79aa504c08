/** Whether two recordings of one call agree in their outputs, gradients and buffers. */
import type { Behaviour, Pass, Print } from "../../trace/schema/observations.ts";
import { gapBetween } from "./prints.ts";

/** A gradient that should be zero is all rounding, and is measured against the largest. */
const SHARE_OF_LARGEST_GRADIENT = 1e-5;

export interface Difference {
  kind: "outputs" | "shapes" | "gradients" | "updates" | "buffers";
  /** Of the weight or the buffer. */
  name?: string;
  /** As a share of the tensor's norm. */
  gap: number;
  base: Pass;
  head: Pass;
  /** The places of the outputs that differ. */
  outputs: number[];
}

type Found = Omit<Difference, "base" | "head">;

function widest(kind: Found["kind"], gaps: [name: string, gap: number][]): Found | undefined {
  const [[name, gap] = ["", 0]] = gaps.toSorted((a, b) => b[1] - a[1]);
  return gap > 0 ? { kind, name, gap, outputs: [] } : undefined;
}

function inBoth(before: Record<string, Print>, after: Record<string, Print>): [string, Print, Print][] {
  return Object.entries(after).flatMap(([name, now]) => {
    const old = Object.hasOwn(before, name) && before[name];
    return old && old.count === now.count ? [[name, old, now]] : [];
  });
}

/** Those that did not get shared values, and differ before the call. */
export function unlikeConstants(base: Behaviour, head: Behaviour): string[] {
  return inBoth(base.constants, head.constants).flatMap(([name, old, now]) => (gapBetween(old, now) ? [name] : []));
}

function inOutputs(base: Pass, head: Pass): Found | undefined {
  const shapes = ({ outputs }: Pass): string => outputs.map(({ shape }) => shape).join(";");
  const gaps = head.outputs.map(({ print }, at) => (base.outputs[at] ? gapBetween(base.outputs[at].print, print) : 1));
  const outputs = gaps.flatMap((gap, at) => (gap > 0 ? [at] : []));
  if (shapes(base) !== shapes(head)) return { kind: "shapes", gap: 1, outputs };
  return outputs.length > 0 ? { kind: "outputs", gap: Math.max(...gaps), outputs } : undefined;
}

function inWeights(
  kind: "gradients" | "updates",
  base: Pass,
  head: Pass,
  sourceOf: (name: string) => string | undefined,
): Found | undefined {
  const renamed = Object.entries(head[kind] ?? {}).flatMap(([name, print]) => {
    const source = sourceOf(name);
    return source ? [[source, print] as const] : [];
  });
  const pairs = inBoth(base[kind] ?? {}, Object.fromEntries(renamed));
  const slack = SHARE_OF_LARGEST_GRADIENT * Math.max(0, ...pairs.map(([, { norm }]) => norm));
  return widest(
    kind,
    pairs.map(([name, old, now]) => [name, gapBetween(old, now, slack)]),
  );
}

/** Each pass of head with base's in the same mode, and of a script's steps, in the same turn. */
export function pairedPasses(before: Behaviour, after: Behaviour): { base: Pass; head: Pass }[] {
  const left = [...before.passes];
  return after.passes.flatMap((head) => {
    const at = left.findIndex(({ training }) => training === head.training);
    return at < 0 ? [] : left.splice(at, 1).map((base) => ({ base, head }));
  });
}

/** `sourceOf` gives base's name for a weight of head's, if it has one. */
export function differenceBetween(
  before: Behaviour,
  after: Behaviour,
  sourceOf: (name: string) => string | undefined,
): Difference | undefined {
  const pairs = pairedPasses(before, after);
  const unlike = unlikeConstants(before, after);
  const inBuffers = (base: Pass, head: Pass): Found | undefined =>
    widest(
      "buffers",
      inBoth(base.buffers, head.buffers).map(([name, old, now]) => [
        name,
        unlike.includes(name) ? 0 : gapBetween(old, now),
      ]),
    );
  const inGradients = (base: Pass, head: Pass) => inWeights("gradients", base, head, sourceOf);
  const inUpdates = (base: Pass, head: Pass) => inWeights("updates", base, head, sourceOf);
  // What differs in a later step follows from the earlier ones.
  const rounds = pairs.some(({ head }) => head.updates) ? pairs.map((pair) => [pair]) : [pairs];
  for (const round of rounds)
    for (const look of [inOutputs, inGradients, inUpdates, inBuffers]) {
      for (const pair of round) {
        const found = look(pair.base, pair.head);
        if (found) return { ...found, ...pair };
      }
    }
  return undefined;
}
