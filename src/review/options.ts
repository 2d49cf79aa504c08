import type { Settings } from "../config/settings.ts";
import type { Confine, Interpreter } from "../environment/interpreter.ts";

export type { Confine };

export interface ReviewOptions {
  settings: Settings;
  /** Without one, the static checks still run. */
  interpreter?: Interpreter;
  /** Whether the author's code may be run. */
  trace: boolean;
  device: "auto" | "cpu" | "cuda";
  /** The checkout on disk, if there is one: a copy of the project installed from there must not be imported. */
  workTree?: string;
  /** With this, the runner also gets a bare environment and never a resident process. */
  confine?: Confine;
  /** For an author who is not trusted: an ignore comment counts only if the change did not write it. */
  ignoresFromBase?: boolean;
  /** Lifts the limit on the number of findings, as a baseline needs. */
  listsEveryFinding?: boolean;
  /** Trace only this share of the models; `index` counts from 1. */
  shard?: { index: number; count: number };
  /** Start no further model after this many seconds; the rest are skipped. */
  budgetSeconds?: number;
  /** Stops the review, its processes and its snapshots. */
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}
