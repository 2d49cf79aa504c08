import type { Change } from "../change/change.ts";
import type { Comparison } from "../trace/compare.ts";
import type { Tracer } from "../trace/tracer.ts";
import type { ChangedLines } from "./changed-lines.ts";
import type { Problem } from "./problem.ts";

/** The change under review, and the means to run it. */
export interface Case {
  change: Change;
  changes: ChangedLines;
  tracer: Tracer;
}

export interface Judgement {
  /** With head's run replaced, where a second look found a fairer one. */
  comparison: Comparison;
  problems: Problem[];
}
