import type { Constant } from "../../python/constants.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { Patch } from "../fault.ts";
import { gathered } from "../repair/arguments.ts";
import { appendArgument, insert, removeItem, replace } from "../repair/writing.ts";
import { isArray, type Value } from "../values/value.ts";

/** What a rule can ask about one call. Parameters are named as in the library's signature. */
export interface Inspection {
  call: PlainNode;
  positional: PlainNode[];
  /** Whether the library's release is at least this one. */
  since(release: string): boolean;
  node(parameter: string): PlainNode | undefined;
  valueOf(node: PlainNode | undefined): Value | undefined;
  /** The argument's value, or the default if the call surely leaves it out. */
  constant(parameter: string): Constant | undefined;
  /** NaN, which fails every comparison, unless it is a known number. */
  number(parameter: string): number;
  /** Whether it is surely something other than None. */
  isSet(parameter: string): boolean;
}

export type Conflict = [complaint: string, patches?: Patch[]];
type Constraint = [names: RegExp, check: (call: Inspection) => Conflict | false];

function dropped(call: Inspection, ...parameters: string[]): Patch[] {
  const keywords = parameters
    .map((name) => call.node(name)?.parent)
    .filter((node) => node?.type === "keyword_argument");
  return keywords.slice(0, 1).map((node) => [removeItem(node as PlainNode)]);
}

function divisible(names: RegExp, size: string, parts: string): Constraint {
  return [
    names,
    ({ number }) =>
      number(size) % number(parts) > 0 && [
        `needs \`${size}\` (${number(size)}) to be divisible by \`${parts}\` (${number(parts)})`,
      ],
  ];
}

function suffixed(call: Inspection, parameter: string, allowed: RegExp, suffix: string): Conflict | false {
  const path = call.constant(parameter);
  return (
    call.since("3") && typeof path === "string" && !allowed.test(path) && [`needs a path that ends in \`${suffix}\``]
  );
}

const CONVOLUTION = /^torch\.nn\.Conv(Transpose)?\dd$/;
const LOADER = /^torch\.utils\.data\.DataLoader$/;
const RESIZE = /^torch\.nn\.(Upsample|functional\.interpolate)$/;
const TRAINING = /^transformers\.TrainingArguments$/;

/** Arguments that each fit the signature, and that the library refuses all the same. */
export const CONSTRAINTS: Constraint[] = [
  divisible(/^torch\.nn\.MultiheadAttention$/, "embed_dim", "num_heads"),
  divisible(/^torch\.nn\.Transformer(\w+Layer)?$/, "d_model", "nhead"),
  divisible(CONVOLUTION, "in_channels", "groups"),
  divisible(CONVOLUTION, "out_channels", "groups"),
  divisible(/^torch\.nn\.GroupNorm$/, "num_channels", "num_groups"),
  divisible(/^keras\.layers\.Conv\dD$/, "filters", "groups"),
  divisible(/^flax\.(linen|nnx)\.(MultiHead\w*|Self)Attention$/, "qkv_features", "num_heads"),
  [
    /^torch\.nn\.Conv\dd$/,
    (c) =>
      c.constant("padding") === "same" &&
      c.number("stride") > 1 && ['cannot use `padding="same"` with a stride', samePadding(c)],
  ],
  [
    /^torch\.nn\.(Max|Avg)Pool\dd$/,
    (c) =>
      c.number("padding") > c.number("kernel_size") / 2 &&
      !(c.number("dilation") > 1) && ["needs `padding` to be at most half of `kernel_size`"],
  ],
  [
    /^torch\.nn\.(Dropout(\dd)?|functional\.dropout)$/,
    (c) => (c.number("p") > 1 || c.number("p") < 0) && ["needs `p` to lie between 0 and 1"],
  ],
  [
    /^torch\.nn\.Embedding$/,
    (c) =>
      c.number("padding_idx") >= c.number("num_embeddings") && ["needs `padding_idx` to be below `num_embeddings`"],
  ],
  [
    /^torch\.nn\.LSTM$/,
    (c) => c.number("proj_size") >= c.number("hidden_size") && ["needs `proj_size` to be below `hidden_size`"],
  ],
  [RESIZE, (c) => c.isSet("size") && c.isSet("scale_factor") && ["takes `size` or `scale_factor`, and not both"]],
  [
    RESIZE,
    (c) =>
      c.isSet("align_corners") &&
      /^(nearest|area)/.test(String(c.constant("mode"))) && [
        `takes no \`align_corners\` in mode "${c.constant("mode")}"`,
        dropped(c, "align_corners"),
      ],
  ],
  [
    LOADER,
    (c) =>
      c.constant("shuffle") === true &&
      c.isSet("sampler") && ["takes `sampler` or `shuffle=True`, and not both", dropped(c, "shuffle")],
  ],
  [
    LOADER,
    (c) =>
      c.isSet("batch_sampler") &&
      (c.number("batch_size") > 1 || c.constant("shuffle") === true || c.constant("drop_last") === true) && [
        "takes no `batch_size`, `shuffle` or `drop_last` beside `batch_sampler`",
        dropped(c, "batch_size", "shuffle", "drop_last"),
      ],
  ],
  [
    LOADER,
    (c) =>
      c.constant("persistent_workers") === true &&
      c.number("num_workers") === 0 && [
        "needs `num_workers` above 0 for `persistent_workers`",
        dropped(c, "persistent_workers"),
      ],
  ],
  [
    LOADER,
    (c) =>
      c.since("2") &&
      c.isSet("prefetch_factor") &&
      c.number("num_workers") === 0 && [
        "needs `num_workers` above 0 for `prefetch_factor`",
        dropped(c, "prefetch_factor"),
      ],
  ],
  [
    /^torch\.optim\.SGD$/,
    (c) =>
      c.constant("nesterov") === true &&
      (c.number("momentum") <= 0 || c.number("dampening") > 0) && [
        "needs a `momentum` and no `dampening` for `nesterov`",
      ],
  ],
  [
    /^torch\.optim\.(AdamW?|SGD)$/,
    (c) =>
      c.constant("fused") === true &&
      c.constant("foreach") === true && ["takes `fused` or `foreach`, and not both", dropped(c, "foreach")],
  ],
  [
    /^torch\.optim\.Optimizer$/,
    (c) =>
      c.valueOf(c.node("params"))?.kind === "function" && [
        "gets a method where it needs the parameters that the method returns",
        [[insert(c.node("params")?.end ?? 0, "()")]],
      ],
  ],
  [/\.lr_scheduler\.ReduceLROnPlateau$/, (c) => c.number("factor") >= 1 && ["needs `factor` to be below 1"]],
  [
    /\.lr_scheduler\.OneCycleLR$/,
    (c) =>
      c.constant("total_steps") === null &&
      (c.constant("epochs") === null || c.constant("steps_per_epoch") === null) && [
        "needs `total_steps`, or both `epochs` and `steps_per_epoch`",
      ],
  ],
  [
    /^torch\.(Tensor\.)?stft$/,
    (c) =>
      c.since("2") &&
      c.constant("return_complex") === null && [
        "needs `return_complex` for a real signal",
        [[appendArgument(c.call, "return_complex=False")]],
      ],
  ],
  [
    /^torch\.nn\.Sequential$/,
    (c) =>
      c.positional.length === 1 &&
      isList(c) && ["takes layers one by one, and not a list of them", [[insert(c.positional[0]?.start ?? 0, "*")]]],
  ],
  [
    /^(torch\.(cat|concat|stack)|numpy\.(concatenate|stack))$/,
    (c) =>
      c.positional.length > 1 &&
      c.positional.slice(0, 2).every((node) => isArray(c.valueOf(node))) && [
        "takes one sequence of arrays",
        gathered(c.positional.filter(({ text }) => !/^-?\d+$/.test(text))),
      ],
  ],
  [
    /^numpy\.(zeros|ones|empty)$/,
    (c) => c.number("dtype") >= 0 && ["takes its shape as one tuple", gathered(c.positional, "()")],
  ],
  [
    /^torch\.randint$/,
    (c) =>
      c.positional.length > 1 &&
      !/size=/.test(c.call.text) &&
      c.positional.every(({ type }) => type === "integer") &&
      c.positional.length === 3 && [
        "takes `size` as a tuple",
        c.positional.slice(-1).map((node) => [replace(node, `(${node.text},)`)]),
      ],
  ],
  [
    TRAINING,
    (c) => c.constant("fp16") === true && c.constant("bf16") === true && ["takes `fp16` or `bf16`, and not both"],
  ],
  [
    TRAINING,
    (c) =>
      c.constant("load_best_model_at_end") === true &&
      !c.node("evaluation_strategy") &&
      differ(c.constant("eval_strategy"), c.constant("save_strategy")) && [
        "needs the same `eval_strategy` and `save_strategy` for `load_best_model_at_end`",
      ],
  ],
  [/^keras\.Model\.save$/, (c) => !c.node("zipped") && suffixed(c, "filepath", /\.(keras|h5|hdf5)$|^hf:/, ".keras")],
  [/^keras\.Model\.save_weights$/, (c) => suffixed(c, "filepath", /\.weights\.(h5|json)$/, ".weights.h5")],
  [
    /^keras\.callbacks\.ModelCheckpoint$/,
    (c) =>
      c.constant("save_weights_only") === true
        ? suffixed(c, "filepath", /\.weights\.h5$/, ".weights.h5")
        : c.constant("save_weights_only") === false && suffixed(c, "filepath", /\.(keras|h5)$/, ".keras"),
  ],
];

function differ(evaluation: Constant | undefined, saving: Constant | undefined): boolean {
  return typeof evaluation === "string" && typeof saving === "string" && saving !== "best" && evaluation !== saving;
}

function isList({ positional }: Inspection): boolean {
  return /^list(_comprehension)?$/.test(positional[0]?.type ?? "");
}

function samePadding(call: Inspection): Patch[] {
  const [padding, kernel] = [call.node("padding"), call.node("kernel_size")];
  if (!padding || !kernel || call.number("kernel_size") % 2 !== 1 || call.number("dilation") !== 1) return [];
  return [[replace(padding, kernel.type === "integer" ? `${(Number(kernel.text) - 1) / 2}` : `${kernel.text} // 2`)]];
}
