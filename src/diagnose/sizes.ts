import type { OriginRecord, Site, Span, Trace } from "../trace/protocol.ts";

/** A size and how it was made. The kinds are those of `Origin` in the runner. */
export interface Size extends Omit<OriginRecord, "parents" | "scope"> {
  parents: Size[];
  /** The integers that could be named where it was written. */
  scope: (Omit<OriginRecord["scope"][number], "origin"> & { origin?: Size })[];
}

export interface Mismatch {
  expected: Size;
  actual: Size;
  relation: "equal" | "divides" | "bounds";
}

function sizesOf({ origins }: Trace): Size[] {
  const sizes: Size[] = origins.map((origin) => ({ ...origin, parents: [], scope: [] }));
  for (const [index, { parents, scope }] of origins.entries()) {
    const size = sizes[index] as Size;
    size.parents = parents.flatMap((parent) => sizes[parent] ?? []);
    size.scope = scope.map((variable) => ({ ...variable, origin: sizes[variable.origin ?? -1] }));
  }
  return sizes;
}

export function mismatchOf(trace: Trace): Mismatch | undefined {
  const found = trace.failure?.mismatch;
  const sizes = found ? sizesOf(trace) : [];
  const [expected, actual] = [sizes[found?.expected ?? -1], sizes[found?.actual ?? -1]];
  return found && expected && actual ? { expected, actual, relation: found.relation } : undefined;
}

/** The two sizes of a failure, or else those of a reshape that lost the batch axis. */
export function sizesAtOdds(trace: Trace): Mismatch | undefined {
  const rows = trace.failure ? undefined : sizesOf(trace)[trace.outputAxes[0]?.[0] ?? -1];
  return rows ? rowMismatch(rows) : mismatchOf(trace);
}

export const sidesOf = (of: Mismatch | undefined): Size[] => (of ? [of.expected, of.actual] : []);
export const historyOf = (of: Mismatch | undefined): Size[] => sidesOf(of).flatMap(ancestry);
export const isFlattened = (size: Size): boolean => ancestry(size).some(({ label }) => label === "merged axes");

/** Where a reshape inferred the batch axis: the row length that it was given, and the one that keeps the batch. */
export function rowMismatch(rows: Size): Mismatch | undefined {
  const [total, length] = copiedFrom(rows).label === "inferred" ? copiedFrom(rows).parents : [];
  const [batch, ...rest] = total?.parents ?? [];
  if (!total || !length || !batch || length.value * batch.value === total.value) return undefined;
  return { expected: length, actual: { ...total, value: total.value / batch.value, parents: rest }, relation: "equal" };
}

/** The size and all that it was made from, nearest first. */
export function ancestry(size: Size): Size[] {
  const found = new Set([size]);
  for (const each of found) for (const parent of each.parents) found.add(parent);
  return [...found];
}

export function copiedFrom(size: Size): Size {
  let source = size;
  // The count guards against a reply whose origins form a circle.
  for (let hops = 0; hops < 1000 && /^(passed|measured)$/.test(source.kind) && source.parents[0]; hops++)
    source = source.parents[0];
  return source;
}

export function dependsOn(size: Size, ...kinds: string[]): boolean {
  return ancestry(size).some(({ kind }) => kinds.includes(kind));
}

export function placeOf(size: Size): Span | Site | undefined {
  return size.span ?? size.site;
}
