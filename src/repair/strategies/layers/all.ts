/** Strategies for layers that size their own weights and are configured by keyword, as those of Keras and Flax are. */
import type { Strategy } from "../../strategy.ts";
import { collapseAxes } from "./collapse-axes.ts";
import { matchLabels } from "./match-labels.ts";
import { matchLogits } from "./match-logits.ts";
import { padSame } from "./pad-same.ts";
import { passSetting } from "./pass-setting.ts";
import { projectShortcut } from "./project-shortcut.ts";
import { returnSequences } from "./return-sequences.ts";
import { useSymbolicOps } from "./use-symbolic-ops.ts";

export const LAYER_STRATEGIES: readonly Strategy[] = [
  matchLabels,
  matchLogits,
  returnSequences,
  padSame,
  collapseAxes,
  projectShortcut,
  passSetting,
  useSymbolicOps,
];
