/** `.T`, and `transpose` with no axes, reverse the batch axis too. A batch of matrices swaps only the last two. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import { nodesOnTheWay } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, replace, suffixed } from "../../syntax.ts";
import { jnpIn } from "./syntax.ts";

export const transposeMatrices: Strategy = async (situation) => {
  const { op = "", inputs = [] } = situation.trace.failure?.step ?? {};
  if (!/^(matmul|dot)$/.test(op) || inputs.every(({ length }) => length < 3)) return [];
  return (await nodesOnTheWay(situation)).flatMap(({ path, node }) => {
    const { positional, keywords } = argumentsOf(node);
    const library = calleeOf(node) === "transpose" ? node.child("function")?.child("object")?.text : undefined;
    const [array] = positional.length === 1 && keywords.length === 0 ? positional : [];
    const owner = node.child("attribute")?.text === "T" && jnpIn(node.source) ? node.child("object") : undefined;
    const text = owner
      ? suffixed(path, owner, ".swapaxes(-1, -2)").text
      : array && library === "tf"
        ? `tf.linalg.matrix_transpose(${array.text})`
        : array && /(^|\.)(ops|jnp)$/.test(library ?? "") && `${library}.swapaxes(${array.text}, -1, -2)`;
    return text ? [{ splices: [replace(path, node, text)], cost: COST.carries - 2 }] : [];
  });
};
