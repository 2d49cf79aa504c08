import { gathered } from "../../repair/arguments.ts";
import { appendArgument, replace, rewriteConstant } from "../../repair/writing.ts";
import { isArray } from "../../values/value.ts";
import { type Constraint, divisible, dropping, hasKeyword, type Inspection, isList, wrapped } from "./inspection.ts";

const TRAINING_ARGUMENTS = /^transformers\.TrainingArguments$/;
const TRAINER = /lightning\.(pytorch\.)?Trainer$/;
const CHECKPOINT = /^keras\.callbacks\.ModelCheckpoint$/;

/** Keras 3 chooses a file's format by its suffix. */
function suffixed(
  names: RegExp,
  allowed: RegExp,
  suffix: string,
  applies: (call: Inspection) => boolean = () => true,
): Constraint {
  return {
    names,
    isBroken: (call) =>
      call.since("3") &&
      applies(call) &&
      typeof call.constant("filepath") === "string" &&
      !allowed.test(String(call.constant("filepath"))),
    needs: `needs a path that ends in \`${suffix}\``,
    patches: ({ constant, evaluate, node }) =>
      rewriteConstant(
        evaluate(node("filepath")),
        String(constant("filepath")).replace(/\.(h5|hdf5|ckpt|tf|keras)$|\/$/, "") + suffix,
      ),
  };
}

function hasUnequalStrategies({ constant, node }: Inspection): boolean {
  const [evaluation, saving] = [constant("eval_strategy"), constant("save_strategy")];
  const areKnown = typeof evaluation === "string" && typeof saving === "string" && !node("evaluation_strategy");
  return areKnown && saving !== "best" && evaluation !== saving;
}

export const OTHER_CONSTRAINTS: Constraint[] = [
  {
    names: /^(torch\.(cat|concat|stack)|numpy\.(concatenate|stack))$/,
    isBroken: ({ positional, evaluate }) =>
      positional.length > 1 && positional.slice(0, 2).every((node) => isArray(evaluate(node))),
    needs: "takes one sequence of arrays",
    patches: ({ positional }) => gathered(positional.filter(({ text }) => !/^-?\d+$/.test(text))),
  },
  {
    names: /^numpy\.(zeros|ones|empty)$/,
    isBroken: ({ number }) => number("dtype") >= 0,
    needs: "takes its shape as one tuple",
    patches: ({ positional }) => gathered(positional, "()"),
  },
  {
    names: /^numpy\.random\.randn?$/,
    isBroken: ({ positional }) => positional[0]?.type === "tuple",
    needs: "takes its sizes one by one",
    patches: ({ positional }) => positional.map((node) => [replace(node, node.text.slice(1, -1))]),
  },
  {
    names: /^numpy\.array$/,
    isBroken: ({ since, constant, positional }) => since("2") && constant("copy") === false && isList(positional[0]),
    needs: "cannot honour `copy=False` for a list",
    patches: dropping("copy"),
  },

  {
    names: TRAINING_ARGUMENTS,
    isBroken: ({ constant }) => constant("fp16") === true && constant("bf16") === true,
    needs: "takes `fp16` or `bf16`, and not both",
  },
  {
    names: TRAINING_ARGUMENTS,
    isBroken: (call) => call.constant("load_best_model_at_end") === true && hasUnequalStrategies(call),
    needs: "needs the same `eval_strategy` and `save_strategy` for `load_best_model_at_end`",
  },
  ...["accelerator", "strategy", "devices"].map(
    (name): Constraint => ({
      names: TRAINER,
      isBroken: ({ since, node }) => since("2") && node(name)?.type === "none",
      needs: `takes \`${name}="auto"\` in place of None`,
      patches: dropping(name),
    }),
  ),

  divisible(/^keras\.layers\.Conv\dD$/, "filters", "groups"),
  {
    names: /^keras\.(layers\.)?Input$/,
    isBroken: ({ since, number }) => since("3") && number("shape") > 0,
    needs: "takes `shape` as a tuple",
    patches: ({ node }) => wrapped(node("shape"), "(", ",)"),
  },
  {
    names: /^keras\.Model\.compile$/,
    isBroken: ({ since, constant }) => since("3") && typeof constant("metrics") === "string",
    needs: "takes `metrics` as a list",
    patches: ({ node }) => wrapped(node("metrics"), "[", "]"),
  },
  suffixed(/^keras\.Model\.save$/, /\.(keras|h5|hdf5)$|^hf:/, ".keras", ({ node }) => !node("zipped")),
  suffixed(/^keras\.Model\.save_weights$/, /\.weights\.(h5|json)$/, ".weights.h5"),
  suffixed(CHECKPOINT, /\.weights\.h5$/, ".weights.h5", ({ constant }) => constant("save_weights_only") === true),
  suffixed(CHECKPOINT, /\.(keras|h5)$/, ".keras", ({ constant }) => constant("save_weights_only") === false),

  divisible(/^flax\.(linen|nnx)\.(MultiHead\w*|Self)Attention$/, "qkv_features", "num_heads"),
  {
    names: /^flax\.nnx\.Optimizer$/,
    isBroken: (call) =>
      call.since("0.11") && call.positional.length < 3 && !hasKeyword(call, "wrt") && !call.call.text.includes("*"),
    needs: "needs `wrt`",
    patches: ({ call }) => (call.text.startsWith("nnx.") ? [[appendArgument(call, "wrt=nnx.Param")]] : []),
  },
  {
    names: /^flax\.nnx\.Optimizer\.update$/,
    isBroken: ({ since, positional, keywords, call }) =>
      since("0.11") && positional.length === 1 && keywords.length === 0 && !call.text.includes("*"),
    needs: "takes the model before the gradients",
  },
];
