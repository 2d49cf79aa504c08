import { appendItem, replace } from "../../../python/edits.ts";
import { spelling } from "../../../python/spelling.ts";
import { isArray } from "../../../values/value.ts";
import { gathered } from "../../repair/arguments.ts";
import { renameKeyword } from "../../repair/migrate.ts";
import { rewriteConstant, write } from "../../repair/writing.ts";
import { divisible } from "./divisibility.ts";
import { type Constraint, dropping, hasKeyword, type Inspection, isList, unpacked } from "./inspection.ts";

const TRAINING_ARGUMENTS = /^transformers\.TrainingArguments$/;
const JAX_REDUCTION = /^jax\.Array\.(sum|mean|std|var|prod|(arg)?(max|min)|all|any|cumsum|squeeze)$/;
const TRAINER = /lightning\.(pytorch\.)?Trainer$/;

/** For a keyword that the recorded signature cannot rule out. */
function renamed(names: RegExp, wrong: string, right: string): Constraint {
  return {
    names,
    isBroken: (call) => hasKeyword(call, wrong),
    needs: `takes \`${right}\` in place of \`${wrong}\``,
    patches: ({ keywords }) => keywords.filter(({ name }) => name === wrong).map((each) => renameKeyword(each, right)),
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
    names: /^numpy\.fromstring$/,
    isBroken: ({ since, positional, keywords, spread }) =>
      since("2.3") && positional.length < 4 && !keywords.some(({ name }) => name === "sep") && !spread,
    needs: "no longer reads binary data, which `numpy.frombuffer` does",
    patches: ({ file, call }) =>
      write({ file, node: call }, "numpy.frombuffer{given}.copy()", () => call.child("arguments")?.text ?? ""),
  },
  {
    names: /^(numpy\.ndarray|jax\.Array)\.view$/,
    isBroken: ({ positional }) => positional.some(({ text }) => /^-?\d+$/.test(text)),
    needs: "changes the dtype; `reshape` changes the shape",
    patches: ({ call }) => [[replace(call.child("function")?.child("attribute") ?? call, "reshape")]],
  },
  renamed(/^numpy\.pad$/, "value", "constant_values"),
  renamed(JAX_REDUCTION, "dim", "axis"),
  renamed(JAX_REDUCTION, "keepdim", "keepdims"),
  {
    names: /^optax\.chain$/,
    isBroken: ({ positional }) => positional.length === 1 && isList(positional[0]),
    needs: "takes transformations one by one, and not a list of them",
    patches: unpacked,
  },

  divisible(/^transformers\.GPT2Config$/, "n_embd", "n_head"),
  divisible(/^transformers\.BertConfig$/, "hidden_size", "num_attention_heads"),
  {
    names: TRAINING_ARGUMENTS,
    isBroken: ({ constant }) => constant("fp16") === true && constant("bf16") === true,
    needs: "takes `fp16` or `bf16`, and not both",
  },
  {
    names: TRAINING_ARGUMENTS,
    isBroken: (call) => call.constant("load_best_model_at_end") === true && hasUnequalStrategies(call),
    needs: "needs the same `eval_strategy` and `save_strategy` for `load_best_model_at_end`",
    patches: ({ call, constant, node }) => {
      const evaluation = node("eval_strategy");
      const isSavingUnset = evaluation && constant("eval_strategy") !== "no" && !node("save_strategy");
      return isSavingUnset ? [[appendItem(call, `save_strategy=${evaluation.text}`)]] : [];
    },
  },
  {
    names: TRAINER,
    isBroken: ({ since, constant }) => since("1.7") && /^(ddp|dp$)/.test(String(constant("accelerator"))),
    needs: "takes the way of distributing as `strategy`, and the hardware as `accelerator`",
    patches: ({ keywords }) =>
      keywords.filter(({ name }) => name === "accelerator").map((keyword) => renameKeyword(keyword, "strategy")),
  },
  {
    names: TRAINER,
    isBroken: ({ since, constant }) => since("2") && constant("strategy") === "dp",
    needs: 'no longer has the strategy "dp"; "ddp" replaces it',
    patches: ({ evaluate, node }) => rewriteConstant(evaluate(node("strategy")), "ddp"),
  },
  {
    names: /lightning\.(pytorch\.)?callbacks\.ModelCheckpoint$/,
    isBroken: ({ constant, number }) => number("save_top_k") > 1 && constant("monitor") === null,
    needs: "needs a `monitor` by which to keep several checkpoints",
  },
  ...["accelerator", "strategy", "devices"].map(
    (name): Constraint => ({
      names: TRAINER,
      isBroken: ({ since, node }) => since("2") && node(name)?.type === "none",
      needs: `takes \`${name}="auto"\` in place of None`,
      patches: dropping(name),
    }),
  ),

  divisible(/^flax\.(linen|nnx)\.(MultiHead\w*|Self)Attention$/, "qkv_features", "num_heads"),
  {
    names: /^flax\.nnx\.Optimizer$/,
    isBroken: (call) => call.since("0.11") && call.positional.length < 3 && !hasKeyword(call, "wrt") && !call.spread,
    needs: "needs `wrt`",
    patches: ({ call }) => {
      const param = spelling(call, "flax.nnx.Param");
      return param ? [[appendItem(call, `wrt=${param.text}`), ...param.imports]] : [];
    },
  },
  {
    names: /^flax\.nnx\.Optimizer\.update$/,
    isBroken: ({ since, positional, keywords, spread }) =>
      since("0.11") && positional.length === 1 && keywords.length === 0 && !spread,
    needs: "takes the model before the gradients",
  },
];
