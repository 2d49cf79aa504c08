import type { Strategy } from "../strategy.ts";
import { adaptOperand } from "./adapt-operand.ts";
import { addProjection } from "./add-projection.ts";
import { carrySize } from "./carry-size.ts";
import { LAYER_STRATEGIES } from "./layers/all.ts";
import { mendAxis } from "./mend-axis.ts";
import { mendGeometry } from "./mend-geometry.ts";
import { nameTheAxis } from "./name-the-axis.ts";
import { recurrentOutputs } from "./recurrent-outputs.ts";
import { resizeOutput } from "./resize-output.ts";
import { resizeToSkip } from "./resize-to-skip.ts";
import { sliceTable } from "./slice-table.ts";
import { TRAINING_STRATEGIES } from "./training/all.ts";
import { undoSlip } from "./undo-slip.ts";
import { viewToReshape } from "./view-to-reshape.ts";
import { wholeNumbers } from "./whole-numbers.ts";

export const STRATEGIES: readonly Strategy[] = [
  carrySize,
  undoSlip,
  mendGeometry,
  recurrentOutputs,
  wholeNumbers,
  viewToReshape,
  sliceTable,
  nameTheAxis,
  adaptOperand,
  mendAxis,
  resizeToSkip,
  resizeOutput,
  addProjection,
  ...LAYER_STRATEGIES,
  ...TRAINING_STRATEGIES,
];
