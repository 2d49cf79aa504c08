import { passed, type Run, type Trace, traceOf } from "../trace/protocol.ts";
import { failsTheSameWay, losesBatch } from "./evidence.ts";
import { isMet, shows } from "./observations.ts";
import type { Problem } from "./problem.ts";

/** The trace of a rerun that still has the problem, or has one in its place. */
export function stillWrong({ comparison, head, observation }: Problem, run: Run): Trace | undefined {
  const wrong = run.traces.find((trace) => {
    const [base, before] = [traceOf(comparison.base, trace.key), traceOf(comparison.head, trace.key)];
    if (passed(trace)) return losesBatch(base, trace);
    // The change itself may have taken a model out of its script.
    if (trace.skipped !== undefined && trace.skipped.kind === before?.skipped?.kind && trace.key !== head.key)
      return false;
    if (trace.key === head.key || passed(base) || passed(before)) return true;
    // With no base to go by, a call fails through our guess if it never got as far before.
    const isOwnCall =
      trace.key === `${head.key} in eval mode` || (trace.key === "build" && trace.failure?.phase !== "caller");
    return isOwnCall && !failsTheSameWay(base?.failure, trace.failure);
  });
  // A step that no longer gets as far as failing has not been seen to work.
  const isUnproven = observation?.rule === "training-step-fails" && !isMet(run, observation);
  return wrong ?? (observation && (isUnproven || shows(run, observation)) ? traceOf(run, head.key) : undefined);
}

const PHASES = ["load", "build", "forward", "caller", "backward"];

/** Positive where `after` got further than `before`. */
export function advance(before: Trace, after: Trace): number {
  if (after.skipped !== undefined) return -1;
  const phase = ({ failure }: Trace): number => (failure ? PHASES.indexOf(failure.phase) : PHASES.length);
  if (before.key !== after.key) return after.key === "build" ? -1 : phase(after) < 2 ? -1 : 1;
  const lines = ({ failure }: Trace): number[] => failure?.frames.map(({ line }) => line) ?? [];
  const inConstructor = phase(before) === 1 && phase(after) === 1;
  const later =
    lines(after)
      .map((line, index) => line - (lines(before)[index] ?? line))
      .find(Boolean) ?? 0;
  return after.steps.length - before.steps.length || phase(after) - phase(before) || (inConstructor ? later : 0);
}
