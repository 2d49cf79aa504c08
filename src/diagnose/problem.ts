import type { Change } from "../change/change.ts";
import type { Severity } from "../finding/finding.ts";
import type { RuleName } from "../finding/rules.ts";
import type { Comparison } from "../trace/compare.ts";
import type { Trace } from "../trace/protocol.ts";
import type { Observation } from "../trace/schema/observations.ts";
import type { Runs } from "../trace/tracer.ts";
import type { ChangedLines } from "./changed-lines.ts";

/** The change under review, and the means to run it. */
export interface Case {
  change: Change;
  changes: ChangedLines;
  tracer: Runs;
}

/** Something wrong with one trace, before its cause is known. */
export interface Problem {
  rule: RuleName;
  severity: Severity;
  comparison: Comparison;
  /** With the origins of its sizes, where they could be followed. */
  head: Trace;
  base?: Trace;
  /** For a fault that raised nothing. */
  observation?: Observation;
  /** The verdict itself is about the line that raised. */
  blamesFailingLine?: boolean;
}

export interface Judgement {
  /** With head's run replaced, where a second look found a fairer one. */
  comparison: Comparison;
  problems: Problem[];
}

/** The name that a user knows the model by: the factory's or the class's. */
export function nameOf({ target }: Comparison, { model, subject, className }: Trace): string {
  const isBuiltByName = target.kind !== "script" && target.kind !== "test";
  return isBuiltByName ? target.name : (model?.name ?? ((subject && className) || target.path));
}
