import { appendItem, replace } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Patch } from "../../fault.ts";
import { write } from "../../repair/writing.ts";
import { divisible } from "./divisibility.ts";
import { type Constraint, dropping, hasKeyword, type Inspection, isList, unpacked, wrapped } from "./inspection.ts";

const CONVOLUTION = /^torch\.nn\.Conv(Transpose)?\dd$/;
const RESIZE = /^torch\.nn\.(Upsample|functional\.interpolate)$/;

function halfKernelPadding({ node, number }: Inspection): Patch[] {
  const [padding, kernel] = [node("padding"), node("kernel_size")];
  if (
    !padding ||
    !kernel ||
    number("kernel_size") % 2 === 0 ||
    /[,(]/.test(kernel.text) ||
    (node("dilation") && number("dilation") !== 1)
  )
    return [];
  return [
    [replace(padding, kernel.type === "integer" ? `${(Number(kernel.text) - 1) / 2}` : `(${kernel.text} - 1) // 2`)],
  ];
}

function unbuiltLayer({ positional, evaluate }: Inspection): PlainNode | undefined {
  return positional.find((node) => evaluate(node)?.kind === "class");
}

export const TORCH_LAYER_CONSTRAINTS: Constraint[] = [
  divisible(/^torch\.nn\.MultiheadAttention$/, "embed_dim", "num_heads"),
  divisible(/^torch\.nn\.Transformer(\w+Layer)?$/, "d_model", "nhead"),
  divisible(CONVOLUTION, "in_channels", "groups"),
  divisible(CONVOLUTION, "out_channels", "groups"),
  divisible(/^torch\.nn\.GroupNorm$/, "num_channels", "num_groups"),
  {
    names: /^torch\.nn\.Conv\dd$/,
    isBroken: ({ constant, number }) => constant("padding") === "same" && number("stride") > 1,
    needs: 'cannot use `padding="same"` with a stride',
    patches: halfKernelPadding,
  },
  {
    names: /^torch\.nn\.ConvTranspose\dd$/,
    isBroken: ({ constant }) => typeof constant("padding") === "string",
    needs: "takes `padding` only as a number",
  },
  {
    names: /^torch\.nn\.(Max|Avg)Pool\dd$/,
    isBroken: ({ number }) => number("padding") > number("kernel_size") / 2 && !(number("dilation") > 1),
    needs: "needs `padding` to be at most half of `kernel_size`",
  },
  {
    names: /^torch\.nn\.(Dropout(\dd)?|functional\.dropout)$/,
    isBroken: ({ number }) => number("p") > 1 || number("p") < 0,
    needs: "needs `p` to lie between 0 and 1",
  },
  {
    names: /^torch\.nn\.Embedding$/,
    isBroken: ({ number }) => number("padding_idx") >= number("num_embeddings"),
    needs: "needs `padding_idx` to be below `num_embeddings`",
  },
  {
    names: /^torch\.nn\.LSTM$/,
    isBroken: ({ number }) => number("proj_size") >= number("hidden_size"),
    needs: "needs `proj_size` to be below `hidden_size`",
  },
  {
    names: RESIZE,
    isBroken: ({ isSet }) => isSet("size") && isSet("scale_factor"),
    needs: "takes `size` or `scale_factor`, and not both",
  },
  {
    names: RESIZE,
    isBroken: ({ isSet, constant }) => isSet("align_corners") && /^(nearest|area)/.test(String(constant("mode"))),
    needs: ({ constant }) => `takes no \`align_corners\` in mode "${constant("mode")}"`,
    patches: dropping("align_corners"),
  },
  {
    names: /^torch\.nn\.Sequential$/,
    isBroken: ({ positional }) => positional.length === 1 && isList(positional[0]),
    needs: "takes layers one by one, and not a list of them",
    patches: unpacked,
  },
  {
    names: /^torch\.nn\.Sequential$/,
    isBroken: (call) => unbuiltLayer(call) !== undefined,
    needs: "gets a layer's class where it needs the layer",
    patches: (call) => wrapped(unbuiltLayer(call), "", "()"),
  },
  {
    names: /^torch\.nn\.(Max|Avg)Pool\dd$/,
    isBroken: ({ constant }) => typeof constant("padding") === "string",
    needs: "takes `padding` only as a number",
    patches: (call) => (call.constant("padding") === "valid" ? dropping("padding")(call) : halfKernelPadding(call)),
  },
  {
    names: /^torch\.nn\.ConvTranspose\dd$/,
    isBroken: ({ number }) => number("output_padding") >= Math.max(number("stride"), number("dilation")),
    needs: "needs `output_padding` to be below `stride` or `dilation`",
  },
  {
    names: RESIZE,
    isBroken: ({ constant }) =>
      constant("antialias") === true && /^(nearest|area|(tri)?linear)/.test(`${constant("mode")}`),
    needs: ({ constant }) => `takes no \`antialias\` in mode "${constant("mode")}"`,
  },
  {
    names: /^torch\.(Tensor\.)?stft$/,
    isBroken: ({ since, constant }) => since("2") && constant("return_complex") === null,
    needs: "needs `return_complex` for a real signal",
    patches: ({ call }) => [[appendItem(call, "return_complex=False")]],
  },
  {
    names: /^torch\.Tensor$/,
    isBroken: (call) =>
      /\bTensor$/.test(call.call.child("function")?.text ?? "") &&
      (hasKeyword(call, "dtype") || hasKeyword(call, "requires_grad")),
    needs: "takes no `dtype` or `requires_grad`, which `torch.tensor` does",
    // Given numbers and not a list, the two mean different things.
    patches: ({ file, call, positional }) =>
      isList(positional[0]) && /dtype|\d\./.test(call.text)
        ? write({ file, node: call.child("function") ?? call }, "torch.tensor")
        : [],
  },
  {
    names: /^torch\.randint$/,
    isBroken: (call) =>
      call.positional.length > 1 &&
      !hasKeyword(call, "size") &&
      call.positional.at(-1)?.type === "integer" &&
      !call.spread,
    needs: "takes `size` last, as a tuple",
    patches: ({ positional }) => wrapped(positional[2], "(", ",)"),
  },
];
