/** Replaces a backend's function, which cannot take a symbolic tensor, by the one of `keras.ops` or by a layer. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { type Candidate, COST, type Strategy } from "../../strategy.ts";
import { calleeOf, replace } from "../../syntax.ts";
import { kerasIn, statementAt } from "./syntax.ts";

/** Functions that `keras.ops` has with the same meaning and the same leading arguments. */
const SAME = new Set(
  [
    "abs argmax argmin cast cos elu exp expand_dims gelu log log_softmax matmul maximum mean minimum multiply add",
    "concatenate one_hot ones_like relu reshape sigmoid sin softmax softplus sqrt square squeeze stack subtract sum",
    "tanh tile transpose where zeros_like einsum",
  ].flatMap((names) => names.split(" ")),
);
const RENAMED: Record<string, string> = { concat: "concatenate", clip_by_value: "clip", pow: "power" };

function counterpartOf(name: string): string | undefined {
  return (
    /^reduce_(mean|sum|max|min|prod|std|any|all)$/.exec(name)?.[1] ??
    RENAMED[name] ??
    (SAME.has(name) ? name : undefined)
  );
}

export const useSymbolicOps: Strategy = async (situation) => {
  const { step, message = "", frames = [] } = situation.trace.failure ?? {};
  const site = frames.at(-1);
  if (!step || !site || !message.includes("KerasTensor cannot be used")) return [];
  const isBackends = (call: PlainNode): boolean =>
    calleeOf(call) === step.op && /^(tf|tensorflow|jnp|jax)\.(?!keras)/.test(call.text);
  return (await statementAt(situation, site)).filter(isBackends).flatMap((call): Candidate[] => {
    const [keras, callee, name] = [kerasIn(call.source), call.child("function"), counterpartOf(step.op)];
    const [input] = argumentsOf(call).positional;
    if (!keras || !callee) return [];
    const renamed = name ? [{ splices: [replace(site.path, callee, `${keras}.ops.${name}`)], cost: COST.carries }] : [];
    if (input?.type !== "identifier" || step.inputs.length > 1) return renamed;
    const layer = `${keras}.layers.Lambda(lambda ${input.text}: ${call.text})(${input.text})`;
    return [...renamed, { splices: [replace(site.path, call, layer)], cost: COST.mends }];
  });
};
