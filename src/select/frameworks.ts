/** How a framework's models show in source text. `name` is that of its adapter in the runner. */
export interface Framework {
  name: string;
  /** The distributions of which one must be installed. */
  packages: string[];
  /** Top-level modules whose import marks a file as the framework's. */
  imports: string[];
  /** A base class that makes a class a model. */
  base: RegExp;
  /** An expression that makes a model with no class of the project's. */
  assembly: RegExp;
  /** The module to import ahead of the first job. */
  preload?: string;
}

export const FRAMEWORKS: readonly Framework[] = [
  {
    name: "pytorch",
    packages: ["torch"],
    imports: ["torch", "torchvision", "lightning", "pytorch_lightning", "timm", "transformers"],
    base: /(^|\.)(Module|LightningModule|Sequential|Module(List|Dict)|\w*PreTrainedModel)$|^(torch\.)?nn\.\w+$/,
    assembly: /\bSequential\(|\bmodels\.\w+\(|\bcreate_model\(/,
    preload: "torch",
  },
];
