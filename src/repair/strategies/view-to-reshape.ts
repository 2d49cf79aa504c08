/** `view` cannot follow a transpose; `reshape` copies where it has to. */
import { failingExpression } from "../calls.ts";
import { COST, type Strategy } from "../strategy.ts";
import { replace } from "../syntax.ts";

export const viewToReshape: Strategy = async (situation) => {
  if (!situation.trace.failure?.message.includes("view size is not compatible")) return [];
  return (await failingExpression(situation)).flatMap(({ path, node }) => {
    const name = node.child("function")?.child("attribute");
    return name ? [{ splices: [replace(path, name, "reshape")], cost: COST.carries }] : [];
  });
};
