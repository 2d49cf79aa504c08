import { argumentsOf } from "../../../python/call-arguments.ts";
import { faultOf, nodesAt } from "../../faults.ts";
import { COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { calleeOf, type FileNode, keywordOf, replace, spellingOf, withKeyword } from "../../syntax.ts";

function mended({ path, node }: FileNode): FileSplice[] {
  const name = calleeOf(node);
  const { positional } = argumentsOf(node);
  const isFunction = /dropout(\dd)?$/.test(name) && /^(F|.*functional)\./.test(node.text);
  if (isFunction && positional.length < 3 && !keywordOf(node, "training"))
    return [withKeyword({ path, node }, "training", "self.training")];
  const forced = isFunction ? keywordOf(node, "training") : undefined;
  if (forced?.text === "True") return [replace(path, forced, "self.training")];
  const rate = name === "scaled_dot_product_attention" && (keywordOf(node, "dropout_p") ?? positional[4]);
  if (rate && !rate.text.includes("training")) return [replace(path, rate, `${rate.text} if self.training else 0.0`)];
  if (!/^Dropout(\dd)?$/.test(name)) return [];
  const use = node.field === "function" ? node.parent : undefined;
  if (!use) return [replace(path, node, `${node.text}.train(self.training)`)];
  const operands = [...argumentsOf(use).positional, ...(node.child("arguments")?.children ?? [])].map(
    ({ text }) => text,
  );
  const call = `${spellingOf("functional", node.source) ?? "torch.nn.functional"}.${name.toLowerCase()}(${operands.join(", ")}, training=self.training)`;
  return [replace(path, use, call)];
}

/** Makes dropout obey `self.training`, everywhere in the method where it was seen. */
export const followTrainingMode: Strategy = async (situation) => {
  const fault = faultOf(
    situation,
    "dropout-function",
    "dropout-attention",
    "dropout-layer",
    "dropout-draw",
    "dropout-forced",
  );
  const [seen] = await nodesAt(situation, fault?.sites[0], "call");
  const method = seen?.node.above("function_definition");
  if (!seen || !method || method.child("name")?.text === "__init__") return [];
  const { path, node } = seen;
  const branch = node.above("if_statement");
  const condition = branch?.child("alternative") ? undefined : branch?.child("condition");
  const splices =
    fault?.kind !== "dropout-draw"
      ? method.descendants().flatMap((each) => (each.type === "call" ? mended({ path, node: each }) : []))
      : condition && /drop|\bp\b|rate|prob/.test(condition.text) && !/\bor\b|rand/.test(condition.text)
        ? [replace(path, condition, `self.training and ${condition.text}`)]
        : [];
  return splices.length > 0 ? [{ splices, cost: COST.mends }] : [];
};
