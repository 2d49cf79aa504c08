import { appendItem, replace } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { nearest } from "../../../support/nearest.ts";
import { isArray } from "../../../values/value.ts";
import { renameKeyword } from "../../repair/migrate.ts";
import { rewriteConstant, write } from "../../repair/writing.ts";
import { type Constraint, hasKeyword, type Inspection, unpacked, wrapped } from "./inspection.ts";

const TENSOR_TYPES: Record<string, string> = {
  Float: "float32",
  Double: "float64",
  Half: "float16",
  Long: "int64",
  Int: "int32",
  Byte: "uint8",
  Bool: "bool",
};
const LOAD_KEYWORDS = "f map_location pickle_module weights_only mmap encoding errors fix_imports buffers".split(" ");

/** The name of the torch dtype that was meant, where `dtype` is a string, NumPy's or a tensor class. */
function foreignDtype({ keywords, evaluate }: Inspection): { node: PlainNode; name: string } | undefined {
  const node = keywords.find(({ name }) => name === "dtype")?.value;
  const value = evaluate(node);
  const name =
    value?.kind === "constant"
      ? /^((u?int|float|bfloat)\d+|bool)$/.exec(String(value.value))?.[1]
      : value?.kind === "class"
        ? /^numpy\.((?:u?int|float)\d+)$/.exec(value.name)?.[1]
        : TENSOR_TYPES[(value?.kind === "function" && /^torch\.(\w+)Tensor$/.exec(value.name)?.[1]) || ""];
  return node && name ? { node, name } : undefined;
}

function misspeltDevice({ positional, evaluate }: Inspection): string | undefined {
  const value = evaluate(positional[0]);
  const word = value?.kind === "constant" ? String(value.value) : "";
  const [, kind = "", index] = /^(gpu|cuda|cpu):?(\d+)?$/i.exec(word) ?? [];
  const meant = `${kind.toLowerCase().replace("gpu", "cuda")}${index ? `:${index}` : ""}`;
  return kind && meant !== word ? meant : undefined;
}

function unknownToLoad({ keywords }: Inspection) {
  return keywords.some(({ name }) => name === "pickle_module")
    ? undefined
    : keywords.find(({ name }) => !LOAD_KEYWORDS.includes(name));
}

/** Arguments of torch's functions that are of the wrong kind. */
export const TORCH_VALUE_CONSTRAINTS: Constraint[] = [
  {
    names: /^torch\.(Tensor\.to|(as_)?tensor|(zeros|ones|empty|full|randn?|randint)(_like)?|arange|linspace|eye)$/,
    isBroken: (call) => foreignDtype(call) !== undefined,
    needs: "takes as `dtype` one of torch's own, such as `torch.float32`",
    patches: (call) => {
      const { node = call.call, name } = foreignDtype(call) ?? {};
      return write({ file: call.file, node }, `torch.${name}`);
    },
  },
  {
    names: /^torch\.(device|(Tensor|nn\.Module)\.to)$/,
    isBroken: (call) => misspeltDevice(call) !== undefined,
    needs: (call) => `knows this device as "${misspeltDevice(call)}"`,
    patches: (call) => rewriteConstant(call.evaluate(call.positional[0]), misspeltDevice(call)),
  },
  {
    names: /^torch\.nn\.(\w+Loss|functional\.(\w+_loss|\w*cross_entropy\w*|kl_div))$/,
    isBroken: (call) =>
      call.node("reduction")?.type === "none" && !hasKeyword(call, "reduce") && !hasKeyword(call, "size_average"),
    needs: 'takes `reduction="none"` in place of None',
    patches: ({ node, call }) => [[replace(node("reduction") ?? call, '"none"')]],
  },
  {
    names: /^torch\.(lin|log)space$/,
    isBroken: ({ positional, keywords, spread }) =>
      positional.length === 2 && !keywords.some(({ name }) => name === "steps") && !spread,
    needs: "needs `steps`, which used to be 100",
    patches: ({ call }) => [[appendItem(call, "steps=100")]],
  },
  {
    names: /^torch\.(maximum|minimum)$/,
    isBroken: ({ number, keywords }) => keywords.length === 0 && !Number.isNaN(number("other")),
    needs: "takes two tensors; `torch.clamp` takes a number",
    patches: ({ file, call, positional: [input, bound] }) => {
      const side = /maximum$/.test(call.child("function")?.text ?? "") ? "min" : "max";
      return write({ file, node: call }, `torch.clamp({input}, ${side}={bound})`, (name) =>
        String((name === "input" ? input : bound)?.text),
      );
    },
  },
  {
    names: /^torch\.Tensor\.cholesky$/,
    isBroken: ({ has }) => !has("torch.cholesky"),
    needs: "is gone; `torch.linalg.cholesky` replaces it",
    patches: ({ file, call, positional, keywords }) => {
      const parts = [call.child("function")?.child("object"), ...keywords.map(({ node }) => node)];
      const given = parts.map((part) => part?.text).join(", ");
      return positional.length > 0 ? [] : write({ file, node: call }, "torch.linalg.cholesky({given})", () => given);
    },
  },
  {
    names: /^torch\.save$/,
    isBroken: ({ positional: [first, second], evaluate }) =>
      first?.type === "string" &&
      (isArray(evaluate(second)) || second?.type === "dictionary" || /\.state_dict\(\)$/.test(second?.text ?? "")),
    needs: "takes the object first and the path second",
    patches: ({ positional: [first, second] }) =>
      first && second ? [[replace(first, second.text), replace(second, first.text)]] : [],
  },
  {
    names: /^torch\.load$/,
    isBroken: (call) => unknownToLoad(call) !== undefined,
    needs: (call) => `does not take \`${unknownToLoad(call)?.name}\``,
    patches: (call) => {
      const keyword = unknownToLoad(call);
      const meant = keyword?.name.endsWith("device")
        ? "map_location"
        : nearest(keyword?.name ?? "", LOAD_KEYWORDS).sure;
      return keyword && meant ? [renameKeyword(keyword, meant)] : [];
    },
  },
  {
    names: /^torch\.utils\.data\.TensorDataset$/,
    isBroken: ({ positional }) => positional.length === 1 && /^(list|tuple)$/.test(positional[0]?.type ?? ""),
    needs: "takes tensors one by one",
    patches: unpacked,
  },
  {
    names: /^torch\.distributions\.Distribution\.r?sample$/,
    isBroken: ({ number }) => number("sample_shape") > 0,
    needs: "takes a shape, and not a count",
    patches: ({ node }) => wrapped(node("sample_shape"), "(", ",)"),
  },
];
