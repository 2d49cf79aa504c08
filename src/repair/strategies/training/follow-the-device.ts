import type { PlainNode } from "../../../python/plain-tree.ts";
import { faultOf, nodesAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, keywordOf, only, replace, withKeyword } from "../../syntax.ts";

function firstInputOf(node: PlainNode): string | undefined {
  const parameters = node.above("function_definition")?.child("parameters")?.children ?? [];
  return parameters.map(({ text }) => /^\w+/.exec(text)?.[0]).find((name) => name !== "self");
}

/** A constant becomes a buffer that checkpoints leave out, so old ones still load. A new tensor follows the input. */
export const followTheDevice: Strategy = async (situation) => {
  const { kind, name, sites: [site] = [] } = faultOf(situation, "cpu-attribute", "cpu-factory") ?? {};
  if (kind === "cpu-attribute") {
    const assignment = only(await nodesAt(situation, site, "assignment"));
    if (!assignment || assignment.node.child("left")?.text !== `self.${name}`) return [];
    const text = `self.register_buffer("${name}", ${assignment.node.child("right")?.text}, persistent=False)`;
    return [{ splices: [replace(assignment.path, assignment.node, text)], cost: COST.mends }];
  }
  const [seen] = await nodesAt(situation, site, "call");
  const input = seen && firstInputOf(seen.node);
  if (!seen || !input) return [];
  const isFactory = (node: PlainNode): boolean =>
    node.type === "call" && node.child("function")?.text === `torch.${calleeOf(node)}` && calleeOf(node) === name;
  const calls = (seen.node.above("function_definition")?.descendants() ?? []).filter(isFactory);
  const splices = calls
    .filter((node) => !keywordOf(node, "device"))
    .map((node) => withKeyword({ path: seen.path, node }, "device", `${input}.device`));
  return splices.length > 0 ? [{ splices, cost: COST.mends }] : [];
};
