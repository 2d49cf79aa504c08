import type { Hunk } from "../source/hunks.ts";
import { unmatched } from "../source/unmatched.ts";
import type { Verdict } from "./judge.ts";

export function lineOf({ fault }: Verdict): number {
  return fault.node.line;
}

export function introduced(before: readonly Verdict[], after: readonly Verdict[], hunks: readonly Hunk[]): Verdict[] {
  const key = ({ fault }: Verdict): string => `${fault.rule === "deprecated-api"} ${fault.subject}`;
  return unmatched(before, after, hunks, key, lineOf);
}
