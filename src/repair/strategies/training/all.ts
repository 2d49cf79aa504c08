import type { Strategy } from "../../strategy.ts";
import { addToOptimizer } from "./add-to-optimizer.ts";
import { alignLossShapes } from "./align-loss-shapes.ts";
import { backToSinglePrecision } from "./back-to-single-precision.ts";
import { buildLayerOnce } from "./build-layer-once.ts";
import { clearAfterStep } from "./clear-after-step.ts";
import { computeOutOfPlace } from "./compute-out-of-place.ts";
import { detachState } from "./detach-state.ts";
import { fitTheTarget } from "./fit-the-target.ts";
import { followTheDevice } from "./follow-the-device.ts";
import { followTrainingMode } from "./follow-training-mode.ts";
import { keepOffZero } from "./keep-off-zero.ts";
import { maskTheFuture } from "./mask-the-future.ts";
import { maskWithinRange } from "./mask-within-range.ts";
import { matchIgnoredLabel } from "./match-ignored-label.ts";
import { matchLossInput } from "./match-loss-input.ts";
import { moveOffBatchAxis, moveToClassAxis } from "./mend-softmax-axis.ts";
import { permuteInstead } from "./permute-instead.ts";
import { reconnectGradient } from "./reconnect-gradient.ts";
import { registerWeights } from "./register-weights.ts";
import { restoreSafeguard } from "./restore-safeguard.ts";
import { resumeTrainingMode } from "./resume-training-mode.ts";
import { setBatchFirst } from "./set-batch-first.ts";

export const TRAINING_STRATEGIES: readonly Strategy[] = [
  addToOptimizer,
  alignLossShapes,
  backToSinglePrecision,
  buildLayerOnce,
  clearAfterStep,
  computeOutOfPlace,
  detachState,
  fitTheTarget,
  followTheDevice,
  followTrainingMode,
  keepOffZero,
  maskTheFuture,
  maskWithinRange,
  matchIgnoredLabel,
  matchLossInput,
  moveOffBatchAxis,
  moveToClassAxis,
  permuteInstead,
  reconnectGradient,
  registerWeights,
  restoreSafeguard,
  resumeTrainingMode,
  setBatchFirst,
];
