/** Turns an assignment into an immutable array into the copy that `.at` makes. */

import { COST, type Strategy } from "../../strategy.ts";
import { replace } from "../../syntax.ts";
import { statementAt } from "./syntax.ts";

const METHODS: Record<string, string> = { "=": "set", "+=": "add", "-=": "subtract", "*=": "multiply", "/=": "divide" };

export const updateByCopy: Strategy = async (situation) => {
  const { message = "", frames = [] } = situation.trace.failure ?? {};
  const site = /arrays are immutable/.test(message) ? frames.at(-1) : undefined;
  return (await statementAt(situation, site)).flatMap((node) => {
    const [target, value] = [node.child("left"), node.child("right")];
    const array = target?.type === "subscript" ? target.child("value") : undefined;
    const method = target && value && METHODS[node.source.slice(target.end, value.start).trim()];
    if (!site || !target || !value || !method || array?.type !== "identifier") return [];
    const text = `${array.text} = ${array.text}.at${node.source.slice(array.end, target.end)}.${method}(${value.text})`;
    return [{ splices: [replace(site.path, node, text)], cost: COST.carries }];
  });
};
