import { argumentsOf } from "../python/call-arguments.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { SourceFile } from "../python/source-file.ts";
import type { Evaluator } from "./evaluator.ts";
import { calledFunction } from "./library-values.ts";
import { agreed, isArray, NDARRAY, TENSOR, type Value } from "./value.ts";

const GIVES_TENSORS = /^torch\.(Tensor\.)?(chunk|split|unbind|meshgrid|topk|sort|tensor_split)$/;
const GIVES_TENSOR_FIRST = /^torch\.nn\.(LSTM|GRU|RNN|MultiheadAttention)\.forward$/;
// NumPy hands these to the first argument's own type, so they give an array only for an array.
const KEEPS_NDARRAY =
  /^numpy\.(ndarray\.)?(abs|sqrt|exp|log\w*|square|tanh|clip|round|mean|sum|std|var|median|max|min|cumsum|diff|reshape|transpose|squeeze|expand_dims|flip|roll|repeat|argmax|argsort)$/;

/** An item of what an expression gives: the one at `index`, or any. */
export function itemOf(evaluator: Evaluator, file: SourceFile, node: PlainNode, index?: number): Value | undefined {
  const whole = evaluator.value(file, node);
  const tensor: Value = { kind: "instance", scope: TENSOR, exact: true };
  if (whole?.kind === "instance" && (whole.item || whole.scope.startsWith("torch.return_types.")))
    return whole.item ?? tensor;
  if (node.type !== "call") return undefined;
  const called = calledFunction(evaluator.api, evaluator.value(file, node.child("function")));
  const name = called?.exact ? `${called.scope}.${called.member}` : "";
  return GIVES_TENSORS.test(name) || (index === 0 && GIVES_TENSOR_FIRST.test(name)) ? tensor : undefined;
}

/** What every layer of `nn.ModuleList([…])` is, unless the file adds others later. */
export function listedLayer(evaluator: Evaluator, file: SourceFile, call: PlainNode): Value | undefined {
  const [list] = argumentsOf(call).positional;
  const holder = call.parent?.child("left")?.text;
  if (
    !list ||
    !holder ||
    ["append", "extend", "insert"].some((verb) => file.text.includes(`${holder}.${verb}(`)) ||
    file.text.includes(`${holder} +=`)
  )
    return undefined;
  const layers = list.type === "list" ? list.children : [list.child("body")];
  return agreed(layers, (layer) => evaluator.value(file, layer));
}

export function keptArray(
  evaluator: Evaluator,
  file: SourceFile,
  call: PlainNode,
  callee: Value | undefined,
): Value | undefined {
  if (callee?.kind !== "function" || !KEEPS_NDARRAY.test(`${callee.scope}.${callee.member}`)) return undefined;
  const { positional, keywords } = argumentsOf(call);
  const array = callee.receiver ?? evaluator.value(file, positional[0]);
  // Without an axis a reduction gives a scalar.
  const isScalar =
    /^(mean|sum|std|var|median|max|min|argmax)$/.test(callee.member) && !keywords.some(({ name }) => name === "axis");
  return isArray(array) && array.scope === NDARRAY && !isScalar ? array : undefined;
}
