/** A model takes a batch of any size, and gives a row for each sample. */
import { inEvalMode, isOneSample, passed } from "../../trace/protocol.ts";
import type { Problem } from "../problem.ts";
import { copiedFrom, dependsOn, type Size, sidesOf } from "../sizes.ts";
import { losesBatch } from "../traces.ts";
import type { Seen } from "./seen.ts";

/** Of a call that passed. Base has to keep the axis at both of the batch sizes that it ran with. */
export function lostBatchAxis({ head, base, comparison }: Seen): Problem | undefined {
  const second = inEvalMode(comparison.base, head);
  const wasKept = !passed(second) || second?.outputs[0]?.shape[0] === second?.inputs[0]?.shape[0];
  const severity = isOneSample(head) ? "warning" : "error";
  return losesBatch(base, head) && wasKept ? { rule: "batch-axis-lost", severity, comparison, head, base } : undefined;
}

/** An axis of size one broadcasts against any other, which hides that it stands in the wrong place. */
function broadcastsOneSample({ head, comparison, mismatch, changes }: Seen): boolean {
  const [own] = comparison.head.traces;
  const isBatch = (size: Size): boolean =>
    copiedFrom(size).kind === "input" && /:0$/.test(copiedFrom(size).label ?? "");
  const [other, ...more] = sidesOf(mismatch).filter((size) => !isBatch(size));
  const isFixed = !!other && more.length === 0 && other.value > 1 && !dependsOn(other, "input", "guess", "unknown");
  const passedAlone = passed(own) && own?.inputs[0]?.shape[0] === 1 && own.inputs.length === head.inputs.length;
  // Operands of one rank line up as they were meant to: a count that the caller passes may have to follow the batch.
  const isShifted = new Set(head.failure?.step?.inputs.map(({ length }) => length)).size > 1;
  return passedAlone && isFixed && isShifted && !!changes.at(head.failure?.frames.at(-1));
}

/** Of new code that failed: it passes with several samples and not with one, or the other way round. */
export function needsOneBatchSize(seen: Seen): Pick<Problem, "severity" | "blamesFailingLine"> | undefined {
  if (isOneSample(seen.head) && !seen.base && !seen.isRefusal) return { severity: "warning" };
  return broadcastsOneSample(seen) ? { severity: "warning", blamesFailingLine: true } : undefined;
}
