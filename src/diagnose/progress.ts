/** Whether a rerun, with a patch or with part of the change undone, did better. */
import { BUILD_KEY, inEvalMode, passed, type Run, type Trace, traceOf } from "../trace/protocol.ts";
import type { Problem } from "./problem.ts";
import { failsTheSameWay, losesBatch } from "./traces.ts";
import { isMet, shows } from "./verdicts/silent.ts";

/** The trace of a rerun that still has the problem, or has one in its place. */
export function stillWrong({ comparison, head, observation }: Problem, run: Run): Trace | undefined {
  const wrong = run.traces.find((trace) => {
    const [base, before] = [traceOf(comparison.base, trace.key), traceOf(comparison.head, trace.key)];
    if (passed(trace)) return losesBatch(base, trace);
    // The change itself may have taken a model out of its script.
    if (trace.skipped && trace.skipped.kind === before?.skipped?.kind && trace.key !== head.key) return false;
    // A script that now gets as far as it did on base, and stumbles as it did there, is mended.
    const isAsBase = trace.failure?.phase === "caller" && failsTheSameWay(base?.failure, trace.failure);
    if (isAsBase && before?.failure && !failsTheSameWay(before.failure, trace.failure)) return false;
    if (trace.key === head.key || passed(base) || passed(before)) return true;
    // With no base to go by, a call fails through our guess if it never got as far before.
    const isOwnCall = trace === inEvalMode(run, head) || (trace.key === BUILD_KEY && trace.failure?.phase !== "caller");
    return isOwnCall && !failsTheSameWay(base?.failure, trace.failure);
  });
  // A step that no longer gets as far as failing, or a law that no longer applies, has not been seen to work.
  const needsProof = observation?.rule === "training-step-fails" || !!observation?.runs;
  const isUnproven = !!observation && needsProof && !isMet(run, observation);
  return wrong ?? (observation && (isUnproven || shows(run, observation)) ? traceOf(run, head.key) : undefined);
}

const PHASES = ["load", "build", "forward", "caller", "backward"];

/** Positive where `after` got further than `before`. */
export function advance(before: Trace, after: Trace): number {
  if (after.skipped) return -1;
  const phase = ({ failure }: Trace): number => (failure ? PHASES.indexOf(failure.phase) : PHASES.length);
  if (before.key !== after.key) return after.key === BUILD_KEY || phase(after) < 2 ? -1 : 1;
  const [was = [], now = []] = [before, after].map(({ failure }) => (failure?.phase === "build" ? failure.frames : []));
  const laterInConstructor = now.map(({ line }, index) => line - (was[index]?.line ?? line)).find(Boolean) ?? 0;
  return after.steps.length - before.steps.length || phase(after) - phase(before) || laterInConstructor;
}
