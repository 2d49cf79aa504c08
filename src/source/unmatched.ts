import { addTo } from "../support/collections.ts";
import { type Hunk, lineInBase } from "./hunks.ts";

/** The faults of one file that its earlier text did not have. An old fault that was moved or reformatted stays old. */
export function unmatched<T>(
  before: readonly T[],
  after: readonly T[],
  hunks: readonly Hunk[],
  key: (fault: T) => string,
  lineOfFault: (fault: T) => number,
): T[] {
  const left = new Map<string, number[]>();
  for (const old of before) addTo(left, key(old), lineOfFault(old));
  const take = (fault: T, line?: number): boolean => {
    const lines = left.get(key(fault)) ?? [];
    const index = line === undefined ? 0 : lines.indexOf(line);
    return index >= 0 && lines.splice(index, 1).length > 0;
  };
  return after
    .filter((fault) => !take(fault, lineInBase(hunks, lineOfFault(fault)) ?? 0))
    .filter((fault) => !take(fault));
}
