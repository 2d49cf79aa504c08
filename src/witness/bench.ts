import type { Change } from "../change/change.ts";
import type { ChangedLines } from "../diagnose/changed-lines.ts";
import type { Run } from "../trace/protocol.ts";
import type { Executor } from "./executor.ts";

/** A traced run of head in which everything passed. */
export interface SoundRun {
  run: Run;
  milliseconds: number;
}

/** The change under review, and the means to try witnesses on it. */
export interface Bench {
  change: Change;
  changes: ChangedLines;
  executor: Executor;
  installed: ReadonlyMap<string, string>;
  soundRuns: readonly SoundRun[];
}
