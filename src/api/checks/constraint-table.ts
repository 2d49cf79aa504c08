import type { Keyword } from "../../python/call-arguments.ts";
import type { Constant } from "../../python/constants.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { Patch } from "../fault.ts";
import type { SourceFile } from "../project.ts";
import { gathered } from "../repair/arguments.ts";
import { appendArgument, insert, removeItem, replace, rewriteConstant, write } from "../repair/writing.ts";
import { referencesTo } from "../values/functions.ts";
import { isArray, type Value } from "../values/value.ts";

/** What a rule can ask about one call. Parameters are named as in the library's signature. */
export interface Inspection {
  call: PlainNode;
  file: SourceFile;
  positional: PlainNode[];
  keywords: Keyword[];
  /** Whether the library's release is at least this one. */
  since(release: string): boolean;
  node(parameter: string): PlainNode | undefined;
  evaluate(node: PlainNode | undefined): Value | undefined;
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

/** The counts of heads or groups that would do, nearest first. Changing that count leaves every shape as it is. */
function divisorsNear(call: Inspection, size: string, parts: string): number[] {
  const wanted = call.number(parts);
  const sizes = (size.endsWith("_channels") && parts === "groups" ? ["in_channels", "out_channels"] : [size]).map(
    call.number,
  );
  const [first = 0, second] = sizes;
  if (sizes.some((each) => !(each <= LARGEST_SIZE))) return [];
  const divisors = Array.from({ length: first }, (_, index) => index + 1).filter(
    (count) => count > 1 && sizes.every((each) => each % count === 0),
  );
  // About as many groups as channels is a depthwise convolution.
  if (first === second && wanted >= first / 2 && wanted > 4) return [first];
  return divisors.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted) || b - a).slice(0, 2);
}

function divisible(names: RegExp, size: string, parts: string): Constraint {
  return [
    names,
    (call) => {
      if (!(call.number(size) % call.number(parts) > 0)) return false;
      const patches = divisorsNear(call, size, parts).flatMap((count) =>
        rewriteConstant(call.evaluate(call.node(parts)), count),
      );
      return [
        `needs \`${size}\` (${call.number(size)}) to be divisible by \`${parts}\` (${call.number(parts)})`,
        patches,
      ];
    },
  ];
}

function suffixed(call: Inspection, parameter: string, allowed: RegExp, suffix: string): Conflict | false {
  const path = call.constant(parameter);
  if (!call.since("3") || typeof path !== "string" || allowed.test(path)) return false;
  const renamed = path.replace(/\.(h5|hdf5|ckpt|tf|keras)$|\/$/, "") + suffix;
  return [`needs a path that ends in \`${suffix}\``, rewriteConstant(call.evaluate(call.node(parameter)), renamed)];
}

/** Whether what `torch.load` returns is then used as a model, which only a full unpickling can give. */
function isUsedAsModel({ call, file }: Inspection): boolean {
  const target = call.parent?.type === "assignment" ? call.parent.child("left") : undefined;
  const isModelMethod = (use: PlainNode): boolean =>
    use.field === "object" && /\.(eval|train|(named_)?parameters)$/.test(use.parent?.text ?? "");
  const isSameValue = (use: PlainNode): boolean =>
    file.scopes.reaching(use.text, use).every(({ value }) => value === call);
  return (
    isModelMethod(call) ||
    referencesTo(file, target?.text ?? "").some(
      (use) =>
        isModelMethod(use) &&
        use.start > call.end &&
        file.scopes.reaching(use.text, use).length > 0 &&
        isSameValue(use),
    )
  );
}

function wrapped(node: PlainNode | undefined, before: string, after: string): Patch[] {
  return node ? [[insert(node.start, before), insert(node.end, after)]] : [];
}

const LARGEST_SIZE = 1e6;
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
  divisible(/^transformers\.(Bert|ViT)Config$/, "hidden_size", "num_attention_heads"),
  divisible(/^transformers\.GPT2Config$/, "n_embd", "n_head"),
  [
    /^torch\.load$/,
    (c) =>
      c.since("2.6") &&
      c.constant("weights_only") === null &&
      !c.node("pickle_module") &&
      !/safe_globals/.test(c.file.text) &&
      isUsedAsModel(c) && [
        "no longer loads a whole model unless `weights_only=False`, which is safe only for a file that you trust",
        [[appendArgument(c.call, "weights_only=False")]],
      ],
  ],
  [
    /^torch\.Tensor$/,
    (c) =>
      /\bTensor$/.test(c.call.child("function")?.text ?? "") &&
      c.keywords.some(({ name }) => /^(dtype|requires_grad)$/.test(name)) && [
        "takes no `dtype` or `requires_grad`; `torch.tensor` does",
        /^list/.test(c.positional[0]?.type ?? "") && c.keywords.some(({ name }) => name === "dtype")
          ? write({ file: c.file, node: c.call.child("function") ?? c.call }, "torch.tensor")
          : [],
      ],
  ],
  [
    /^numpy\.array$/,
    (c) =>
      c.since("2") &&
      c.constant("copy") === false &&
      isList(c) && ["cannot honour `copy=False` for a list", dropped(c, "copy")],
  ],
  [
    /^keras\.(layers\.)?Input$/,
    (c) => c.since("3") && c.number("shape") > 0 && ["takes `shape` as a tuple", wrapped(c.node("shape"), "(", ",)")],
  ],
  [
    /^keras\.Model\.compile$/,
    (c) =>
      c.since("3") &&
      typeof c.constant("metrics") === "string" && ["takes `metrics` as a list", wrapped(c.node("metrics"), "[", "]")],
  ],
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
      c.evaluate(c.node("params"))?.kind === "function" && [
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
      c.positional.slice(0, 2).every((node) => isArray(c.evaluate(node))) && [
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
