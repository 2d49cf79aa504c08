import { after, before, replace } from "../../../python/edits.ts";
import { rewriteConstant } from "../../repair/writing.ts";
import { divisible } from "./divisibility.ts";
import { type Constraint, hasKeyword, type Inspection, wrapped } from "./inspection.ts";

const CHECKPOINT = /^keras\.callbacks\.ModelCheckpoint$/;
const CONVOLUTION = /^keras\.layers\.Conv\dD$/;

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

export const KERAS_CONSTRAINTS: Constraint[] = [
  divisible(CONVOLUTION, "filters", "groups"),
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
  {
    names: /^keras\.(layers\.)?Layer\.add_weight$/,
    isBroken: ({ since, positional }) => since("3") && positional[0]?.type === "string",
    needs: "takes the weight's name only as `name=`",
    patches: ({ positional }) => [
      positional.map((node, index) => before(node, `${["name", "shape", "dtype", "initializer"][index]}=`)),
    ],
  },
  {
    names: CONVOLUTION,
    isBroken: ({ number }) => number("strides") > 1 && number("dilation_rate") > 1,
    needs: "takes `strides` or a `dilation_rate` above 1, and not both",
  },
  {
    names: CONVOLUTION,
    isBroken: ({ number }) => number("padding") >= 0,
    needs: 'takes `padding` as "valid" or "same", and not as a number',
    patches: ({ number, node, call }) => {
      const word = { 0: '"valid"', [(number("kernel_size") - 1) / 2]: '"same"' }[number("padding")];
      return word ? [[replace(node("padding") ?? call, word)]] : [];
    },
  },
  {
    names: /^keras\.(losses\.)?Loss$/,
    isBroken: ({ since, constant, node }) =>
      since("3") && (constant("reduction") === "auto" || /\bReduction\.AUTO$/.test(node("reduction")?.text ?? "")),
    needs: 'no longer takes the reduction "auto", which meant "sum_over_batch_size"',
    patches: ({ node, call }) => [[replace(node("reduction") ?? call, '"sum_over_batch_size"')]],
  },
  {
    names: /^keras\.Model$/,
    isBroken: (call) =>
      /\bModel$/.test(call.call.child("function")?.text ?? "") &&
      (hasKeyword(call, "input") || hasKeyword(call, "output")),
    needs: "takes `inputs` and `outputs`",
    patches: ({ keywords }) => [
      keywords
        .filter(({ name }) => /^(in|out)put$/.test(name))
        .map(({ node }) => after(node.child("name") ?? node, "s")),
    ],
  },
];
