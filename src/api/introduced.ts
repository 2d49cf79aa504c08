import { lineAt } from "../python/plain-tree.ts";
import { type Hunk, lineInBase } from "../source/hunks.ts";
import type { Verdict } from "./judge.ts";

export function lineOf({ fault }: Verdict): number {
  return lineAt(fault.file.text, fault.node.start);
}

/** The verdicts of one file that its earlier text did not have. An old fault that was moved or reformatted stays old. */
export function introduced(before: readonly Verdict[], after: readonly Verdict[], hunks: readonly Hunk[]): Verdict[] {
  const key = ({ fault }: Verdict): string => `${fault.rule === "deprecated-api"} ${fault.subject}`;
  const unmatched = new Map<string, number[]>();
  for (const old of before) unmatched.set(key(old), [...(unmatched.get(key(old)) ?? []), lineOf(old)]);
  const take = (verdict: Verdict, line?: number): boolean => {
    const lines = unmatched.get(key(verdict)) ?? [];
    const index = line === undefined ? 0 : lines.indexOf(line);
    return index >= 0 && lines.splice(index, 1).length > 0;
  };
  return after
    .filter((verdict) => !take(verdict, lineInBase(hunks, lineOf(verdict)) ?? 0))
    .filter((verdict) => !take(verdict));
}
