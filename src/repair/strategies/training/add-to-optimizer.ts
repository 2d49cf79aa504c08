import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { faultOf, nodesAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { appended, indentOf, keywordOf, only, removedStatement, replace, statementOf } from "../../syntax.ts";

const namesWeights = (node: PlainNode | undefined): boolean => !!node?.text.includes("parameters()");

/** The expression itself, or what its name was last set to. */
function definitionOf(node: PlainNode): PlainNode {
  const scope = node.above("function_definition", "module")?.descendants() ?? [];
  const sets = scope.filter((each) => each.type === "assignment" && each.child("left")?.text === node.text);
  return sets.findLast(({ end }) => end < node.start)?.child("right") ?? node;
}

/** Gives the one optimizer the parameters that it lacks, with its default settings. */
export const addToOptimizer: Strategy = async (situation) => {
  const { optimizers = [], parts = [], defined } = faultOf(situation, "not-in-optimizer") ?? {};
  const given = (await nodesAt(situation, only(optimizers), "call")).flatMap(({ path, node }) => {
    const first = keywordOf(node, "params") ?? argumentsOf(node).positional[0];
    return first && namesWeights(definitionOf(first)) ? [{ path, node: definitionOf(first) }] : [];
  });
  const [weights] = given;
  if (!weights) return [];
  const { path, node } = weights;
  const [layer] = await nodesAt(situation, defined, "assignment");
  const made = statementOf(node);
  // A layer that is set after the optimizer was made has to come first.
  if (layer && statementOf(layer.node).parent === made.parent && layer.node.start > made.start) {
    const earlier = replace(path, made, `${layer.node.text}\n${indentOf(made)}${made.text}`);
    return [{ splices: [earlier, removedStatement(path, layer.node)], cost: COST.carries }];
  }
  const model = /(\w+)(\.\w+)*\.parameters\(\)/.exec(node.text)?.[1];
  const variable = only(await nodesAt(situation, defined, "assignment"))?.node.child("left")?.text;
  const missing = parts.length
    ? parts.map(({ name, isModule }) => (isModule ? `${model}.${name}.parameters()` : `[${model}.${name}]`))
    : [`${variable}.parameters()`];
  const spread = missing.map((each) => (each.startsWith("[") ? each.slice(1, -1) : `*${each}`)).join(", ");
  const hasGroups = node.type === "list" && node.children[0]?.type === "dictionary";
  const splice = hasGroups
    ? appended(path, node, `{"params": ${only(missing) ?? `[${spread}]`}}`)
    : node.type === "list"
      ? appended(path, node, spread)
      : replace(path, node, node.type === "call" ? `[*${node.text}, ${spread}]` : `${node.text} + [${spread}]`);
  return [{ splices: [splice], cost: COST.carries }];
};
