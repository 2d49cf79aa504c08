import type { ChangedLines } from "../diagnose/changed-lines.ts";
import type { Problem } from "../diagnose/problem.ts";
import type { Mismatch } from "../diagnose/sizes.ts";
import type { Splice } from "../source/edits.ts";
import type { Trace } from "../trace/protocol.ts";
import type { Draft } from "./draft.ts";

export interface FileSplice extends Splice {
  path: string;
}

/** What a strategy works from. Places in `trace` and `changes` are those of the draft. */
export interface Situation {
  problem: Problem;
  /** What is wrong now, with the draft's earlier edits in place. */
  trace: Trace;
  mismatch?: Mismatch;
  changes: ChangedLines;
  draft: Draft;
}

/** How likely a candidate is to be what the author meant. Lower goes first. */
export const COST = {
  /** Carries the change to a place that was forgotten. */
  carries: 10,
  /** Mends an axis, an operator or a setting, and keeps the rest of the change. */
  mends: 20,
  /** Adds a step or a layer. */
  adds: 30,
  /** Takes back part of the change. */
  undoes: 40,
} as const;

export interface Candidate {
  splices: FileSplice[];
  cost: number;
  /**
   * Set where a sibling could run just as well and compute something else, as with a choice of axis. All such
   * candidates are then run, and the one that behaves most like base wins.
   */
  isGuess?: boolean;
  /** Set where the edit is meant for the failing layer alone: it is dropped if it resizes an earlier one. */
  isConsumer?: boolean;
}

/** Proposes edits. It need not be right: nothing is offered until it has been run. */
export type Strategy = (situation: Situation) => Promise<Candidate[]>;
