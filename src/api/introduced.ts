import { type Hunk, lineInBase } from "../source/hunks.ts";
import { addTo } from "../support/collections.ts";
import type { Verdict } from "./judge.ts";

export function lineOf({ fault }: Verdict): number {
  return fault.node.line;
}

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

export function introduced(before: readonly Verdict[], after: readonly Verdict[], hunks: readonly Hunk[]): Verdict[] {
  const key = ({ fault }: Verdict): string => `${fault.rule === "deprecated-api"} ${fault.subject}`;
  return unmatched(before, after, hunks, key, lineOf);
}
