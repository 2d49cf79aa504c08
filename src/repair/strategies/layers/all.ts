/** Strategies for layers that are configured by keyword and for code that is traced, as in Keras and JAX. */
import type { Strategy } from "../../strategy.ts";
import { collapseAxes } from "./collapse-axes.ts";
import { completeCall } from "./complete-call.ts";
import { fitRank } from "./fit-rank.ts";
import { followData } from "./follow-data.ts";
import { followLabels } from "./follow-labels.ts";
import { holdAsData } from "./hold-as-data.ts";
import { makeStatic } from "./make-static.ts";
import { mapArguments } from "./map-arguments.ts";
import { matchLabels } from "./match-labels.ts";
import { matchLogits } from "./match-logits.ts";
import { matchStrides } from "./match-strides.ts";
import { padSame } from "./pad-same.ts";
import { passSetting } from "./pass-setting.ts";
import { projectShortcut } from "./project-shortcut.ts";
import { resizeToJoin } from "./resize-to-join.ts";
import { returnSequences } from "./return-sequences.ts";
import { scalarLoss } from "./scalar-loss.ts";
import { steadyCarry } from "./steady-carry.ts";
import { transposeMatrices } from "./transpose-matrices.ts";
import { updateByCopy } from "./update-by-copy.ts";
import { useSymbolicOps } from "./use-symbolic-ops.ts";
import { useTracedOps } from "./use-traced-ops.ts";

export const LAYER_STRATEGIES: readonly Strategy[] = [
  matchLabels,
  matchLogits,
  returnSequences,
  followLabels,
  followData,
  completeCall,
  transposeMatrices,
  padSame,
  matchStrides,
  resizeToJoin,
  fitRank,
  collapseAxes,
  projectShortcut,
  passSetting,
  mapArguments,
  useSymbolicOps,
  useTracedOps,
  updateByCopy,
  makeStatic,
  steadyCarry,
  scalarLoss,
  holdAsData,
];
