import type { Import, Outline } from "./outline.ts";

/** How a framework's models show in source text. `name` is that of its adapter in the runner. */
export interface Framework {
  name: string;
  /** The distributions of which one must be installed. */
  packages: string[];
  /** Top-level modules whose import marks a file as the framework's. */
  imports: string[];
  /** What such a file must also hold, where those modules serve other ends too. */
  mentions?: RegExp;
  /** A base class that makes a class a model, as it is written or by its full name. */
  base: RegExp;
  /** An expression that makes a model with no class of the project's. */
  assembly: RegExp;
  /** Set where a plain class that assembles a model, such as an agent, is a usual way to build one. */
  hasHolders?: boolean;
  /** A call that trains or runs a model, where that model may be a plain function. */
  drives?: RegExp;
  /** The module to import ahead of the first job. */
  preload?: string;
}

/** Keras and JAX come first, since their projects often import torch to load data. */
export const FRAMEWORKS: readonly Framework[] = [
  {
    name: "keras",
    packages: ["keras", "tf-keras"],
    imports: ["keras", "tensorflow", "tf_keras"],
    mentions: /keras\b/,
    base: /keras\.((\w+\.)*(Model|Sequential|Layer)|layers\.\w+)$|^(Model|Layer)$/,
    assembly: /(?<!nn\.)\b(Sequential|Model|Functional)\(|\bapplications\.(\w+\.)?[A-Z]\w+\(/,
    hasHolders: true,
  },
  {
    name: "jax",
    packages: ["jax"],
    imports: ["jax", "flax"],
    base: /^flax\.(linen|nnx|experimental\.nnx)\.(\w+\.)*(Module|RNNCellBase|Sequential)$/,
    assembly: /\b(nnx|linen)\.Sequential\(|\bnn\.Sequential\(\s*(\[|layers\b)/,
    drives: /\b(grad|value_and_grad|jit|vmap|scan)\b|\.(init|apply)\(/,
    preload: "jax",
  },
  {
    name: "pytorch",
    packages: ["torch"],
    imports: ["torch", "torchvision", "lightning", "pytorch_lightning", "timm", "transformers"],
    base: /(^|\.)(Module|LightningModule|Sequential|Module(List|Dict)|\w*PreTrainedModel)$|^(torch\.)?nn\.\w+$/,
    assembly: /\bSequential\(|\bmodels\.\w+\(|\bcreate_model\(/,
    preload: "torch",
  },
];

export function frameworksIn({ imports, text }: Outline): Framework[] {
  const modules = new Set(imports.map(({ module }) => module.split(".")[0]));
  return FRAMEWORKS.filter(
    (each) => each.imports.some((name) => modules.has(name)) && each.mentions?.test(text) !== false,
  );
}

/** `nn.Module` is PyTorch's or Flax's, according to what the file imports as `nn`. */
export function frameworkOfBase(written: string, outline: Outline): Framework | undefined {
  const full = fullName(written, outline.imports);
  const candidates = frameworksIn(outline);
  // A bare name that the file imports from elsewhere, such as a database's `Model`, is not the framework's.
  const asWritten = ({ base }: Framework): boolean => written.includes(".") && base.test(written);
  return candidates.find(({ base }) => base.test(full)) ?? candidates.find(asWritten);
}

export function fullName(written: string, imports: readonly Import[]): string {
  const [head, ...rest] = written.split(".");
  const found = imports.findLast(({ alias }) => alias === head);
  return found ? [found.module, ...(found.name ? [found.name] : []), ...rest].join(".") : written;
}
