/** What the runs of a witness show. docs/witnesses.md has the same table. */
import type { Severity } from "../finding/finding.ts";
import { passes, type Result } from "./executor.ts";

export interface Evidence {
  head: Result;
  /** Only run where head fails. */
  base?: Result;
  /** On head, with the functions that it replaces left in place. */
  unreplaced?: Result;
  /** Whether the repository makes this use, offers it or documents it; `made` if its own code does. */
  ground?: "made" | "offered";
  /** The user passed it, and so needs no patch for new code. */
  isVouchedFor: boolean;
  /** It differs from a use that passes only in a choice that the code offers, and a search found no way past. */
  noValueHelps?: boolean;
  /** Where a patch that makes it pass edits: a changed line, or else a changed definition, or else neither. */
  mendedAt?: "line" | "definition" | "elsewhere";
}

export type Verdict =
  | { kind: "passes" }
  /** It shows nothing about the change. */
  | { kind: "no witness"; why: string }
  /** A note says why it is no more than that. */
  | { kind: "fails"; severity: Severity; why?: string };

export const errorText = ({ type, message }: Result): string => [type, message].filter(Boolean).join(": ");

function flawOf({ head, base, unreplaced }: Evidence): string | undefined {
  if (head.status === "stopped" || head.status === "lacking") return head.message;
  if (head.status === "own") return `it fails in its own code, on its line ${head.line}: ${errorText(head)}`;
  if (!head.isSteady || base?.isSteady === false) return "it ends otherwise from one run to the next";
  if (head.lookedAtSource) return "it reads the text of the project's source, and must only run it";
  // A changed constant or setting is in no function, and shows only against base.
  const isReached = head.entered.length > 0 || !!base?.entered.length || head.reached.some(isOnStack(head));
  if (!isReached && !(head.ranChange && passes(base))) return "it runs nothing that the change touched";
  const isPatchedOut = head.replaced.some((name) => unreplaced?.entered.includes(name) && !head.entered.includes(name));
  if (unreplaced?.status === "passed" || isPatchedOut)
    return `it fails only with \`${head.replaced.join("`, `")}\` replaced`;
  return undefined;
}

const isOnStack =
  ({ frames }: Result) =>
  (site: Result["reached"][number]): boolean =>
    frames.some(({ path, line }) => path === site.path && line === site.line);

/** A base that fails on the way there, or in another way, lacks the feature. */
export function failedBefore({ head, base }: Evidence): boolean {
  const isAlike = base?.status === head.status && base.type === head.type && base.line === head.line;
  const words = ({ message }: Result): string => message.replace(/0x[\da-f]+|\d+/g, "");
  return isAlike && (head.status === "assertion" || words(base) === words(head));
}

const note = (why: string): Verdict => ({ kind: "fails", severity: "note", why });

export function verdictOf(evidence: Evidence): Verdict {
  const { head, base, ground, isVouchedFor, noValueHelps, mendedAt } = evidence;
  if (head.status === "passed") return { kind: "passes" };
  const flaw = flawOf(evidence);
  if (flaw) return { kind: "no witness", why: flaw };
  if (!ground) return note("nothing shows that the repository offers this use");
  if (head.status === "refused" && !(head.isInevitable || head.isProjectsCall || ground === "made"))
    return note("the project refuses this use on purpose");
  const alarm: Verdict = { kind: "fails", severity: head.status === "assertion" ? "warning" : "error" };
  if (passes(base)) return alarm;
  if (base?.status === "stopped") return { kind: "no witness", why: `before the change, ${base.message}` };
  if (failedBefore(evidence)) return mendedAt === "line" ? alarm : note("it failed before this change too");
  const isProven = isVouchedFor || noValueHelps || head.isInevitable || ["line", "definition"].includes(mendedAt ?? "");
  return isProven ? alarm : note("the code is new, and no patch to it was seen to help");
}

export const isAlarm = (verdict: Verdict): boolean => verdict.kind === "fails" && verdict.severity !== "note";
