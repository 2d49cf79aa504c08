import type { ModelResult } from "./report.ts";

export const LAYERS_VERSION = 1;

interface Place {
  path: string;
  line: number;
}

/** A call of a layer, or an operation between layers. */
export interface Layer {
  /** The path in the model of the layer, or of the module whose code holds the operation. */
  name: string;
  operation: string;
  /** Of its output. */
  shape?: number[];
  dtype?: string;
  parameters: number;
  defined?: Place;
  called?: Place;
}

export interface TracedModel extends Pick<ModelResult, "name" | "path" | "status" | "reason"> {
  inputsFrom?: string;
  /** Of the layers that ran. */
  parameters: number;
  layers: Layer[];
  failure?: { message: string; at?: Place };
}
