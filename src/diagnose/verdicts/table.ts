/** What a failure on head is held to show, whoever found it. The first row that fits holds. docs/decisions.md is made from this. */
import type { Severity } from "../../finding/finding.ts";

export interface Evidence {
  /** The project `raises`, or `refuses` with a check of its own; or an assertion about its result `fails`. */
  head: "passes" | "raises" | "refuses" | "fails";
  base: "passes" | "fails alike" | "lacks it";
  /** Why the failure says nothing about the project. */
  flaw?: string;
  /** Whether the repository's own code makes this use, or only offers or documents it. */
  ground?: "made" | "offered";
  /** Nothing in the use is made up, or no other value could get past the failure. */
  noValueHelps?: boolean;
  /** The user passed the witness. */
  isVouchedFor?: boolean;
  /** Head works with other values in place of those that dgr-hook made up. */
  otherValuesPass?: boolean;
  /** Where a patch that makes it pass edits: a changed line, or else a changed definition, or else neither. */
  mendedAt?: "line" | "definition" | "elsewhere";
}

export interface VerdictRow {
  name: string;
  when: string;
  /** An `alarm` is an error, or a warning where only an assertion fails. */
  gives: "nothing" | "note" | "alarm";
  /** What a note says of itself. */
  why?: string;
  fits(evidence: Evidence): boolean;
}

export const VERDICTS = [
  { name: "passes", when: "Head passes.", gives: "nothing", fits: ({ head }) => head === "passes" },
  {
    name: "flawed",
    when: "The run fails in its own code, or only through something that was put in place of the project's.",
    gives: "nothing",
    fits: ({ flaw }) => !!flaw,
  },
  {
    name: "no-ground",
    when: "The repository neither makes this use, nor offers or documents it.",
    gives: "note",
    why: "nothing shows that the repository offers this use",
    fits: ({ ground }) => !ground,
  },
  {
    name: "refused",
    when: "The project refuses the use with a check of its own, does not make it itself, and still takes others.",
    gives: "note",
    why: "the project refuses this use on purpose",
    fits: ({ head, ground, noValueHelps }) => head === "refuses" && ground !== "made" && !noValueHelps,
  },
  {
    name: "failed-before",
    when: "Base fails alike, and no patch to a changed line makes it pass.",
    gives: "note",
    why: "it failed before this change too",
    fits: ({ base, mendedAt }) => base === "fails alike" && mendedAt !== "line",
  },
  {
    name: "other-values",
    when: "Head works with other values than those that dgr-hook made up.",
    gives: "nothing",
    fits: ({ otherValuesPass }) => !!otherValuesPass,
  },
  { name: "broke", when: "Base passes.", gives: "alarm", fits: ({ base }) => base === "passes" },
  {
    name: "proven",
    when: "The code is new. No other value could help, or you passed the witness, or a patch to what the change touched makes it pass.",
    gives: "alarm",
    fits: ({ noValueHelps, isVouchedFor, mendedAt = "elsewhere" }) =>
      !!noValueHelps || !!isVouchedFor || mendedAt !== "elsewhere",
  },
  {
    name: "unproven",
    when: "The code is new, and nothing more is known.",
    gives: "note",
    why: "the code is new, and no patch to it was seen to help",
    fits: () => true,
  },
] as const satisfies readonly VerdictRow[];

export interface Ruling {
  row: (typeof VERDICTS)[number]["name"];
  severity?: Severity;
  why?: string;
}

export function rulingOn(evidence: Evidence): Ruling {
  const row = VERDICTS.find(({ fits }) => fits(evidence)) as VerdictRow & { name: Ruling["row"] };
  const alarm = evidence.head === "fails" ? "warning" : "error";
  return { row: row.name, severity: ({ nothing: undefined, note: "note", alarm } as const)[row.gives], why: row.why };
}
