import type { PlainNode } from "../../../python/plain-tree.ts";
import { faultOf, nodesAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, only, operandsOf, replace, spellingOf } from "../../syntax.ts";

/** The same expression with `Parameter` and `requires_grad` taken out. */
function plain(value: PlainNode): string {
  const inner = value.descendants().find((node) => node.type === "call" && calleeOf(node) === "Parameter");
  const text = inner ? value.text.replace(inner.text, () => operandsOf(inner).tensor?.text ?? "") : value.text;
  return text.replace(/,\s*requires_grad=True|\.requires_grad_\((True)?\)/, "");
}

/** Puts weights in a container that the module registers. */
export const registerWeights: Strategy = async (situation) => {
  const { holder, sites } = faultOf(situation, "unregistered") ?? {};
  const assignment = only(await nodesAt(situation, sites?.[0], "assignment"));
  const value = assignment?.node.child("right");
  if (!holder || !assignment || !value) return [];
  const content =
    holder === "Parameter" ? plain(value) : value.type === "expression_list" ? `[${value.text}]` : value.text;
  const text = `${spellingOf("nn", value.source) ?? "torch.nn"}.${holder}(${/^(\[\]|\{\})$/.test(content) ? "" : content})`;
  return [{ splices: [replace(assignment.path, value, text)], cost: COST.mends }];
};
