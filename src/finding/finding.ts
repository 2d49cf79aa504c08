import type { RuleName } from "./rules.ts";

export const SEVERITIES = ["error", "warning", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Whether any finding is as serious as the threshold. */
export function reaches(findings: readonly Finding[], threshold: Severity | "never"): boolean {
  return (
    threshold !== "never" &&
    findings.some(({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold))
  );
}

/** Lines of a file in the head tree. Paths are relative to the repository; lines count from 1 and include the last. */
export interface Location {
  path: string;
  line: number;
  endLine: number;
  /** The first of those lines, so that a report can be shown without the repository. */
  source?: string;
  /** What happens there, such as "this change widened conv2 from 64 to 128". */
  label?: string;
  /** The same place as a notebook shows it. Both count from 1. */
  cell?: { index: number; line: number };
}

/** Replaces whole lines. `before` holds lines `line` to `endLine` of the head tree, without their line endings. */
export interface Edit {
  path: string;
  line: number;
  endLine: number;
  before: string[];
  after: string[];
  /** Where it starts in a notebook, whose lines are here those of its code: `Tree.text`. */
  cell?: Location["cell"];
}

export interface Fix {
  edits: Edit[];
  /** What was run with the edits in place. */
  verifiedBy: string;
  /** The repair strategies that wrote the patch. */
  strategies?: string[];
  /** The language model that wrote the patch, when no rule did. */
  writtenBy?: string;
}

/** One step of a model, before and after the change. A cell is a shape such as "[3, 64]", or "fails". */
export interface ShapeRow {
  name: string;
  before?: string;
  after?: string;
  remark?: string;
}

/** The witness that shows a finding, and what it did. */
export interface WitnessRecord {
  /** Set where dgr-hook came by it itself: among the project's tests, by its search, or from an earlier check. */
  origin?: "tests" | "search" | "store";
  name: string;
  /** Python. With `test`, that is the one to run. */
  text: string;
  test?: string;
  /** Its author's words, which no run has checked. */
  claim?: string;
  /** The language model that wrote it. */
  writtenBy?: string;
  /** Where the repository makes, offers or documents its use. Without `path`, that is the change's message. */
  ground?: { path?: string; text: string };
  /** Each goes on from "it": "passes", or "fails at …". */
  before: string;
  after: string;
  patched?: string;
}

export interface Finding {
  rule: RuleName;
  severity: Severity;
  /** One line of plain text, in which backticks mark code. */
  message: string;
  cause: Location;
  symptom?: Location;
  /** Further facts, one line of plain text each. */
  details?: string[];
  shapes?: ShapeRow[];
  /** Names of the models that this cause breaks. */
  models?: string[];
  fix?: Fix;
  witness?: WitnessRecord;
}
