/** Places where two branches meet, in a layer or an operation, with channels last. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { failingExpression } from "../../calls.ts";
import type { Situation } from "../../strategy.ts";
import { statementAt } from "./syntax.ts";

const JOIN = /^(add|multiply|mul|concat|concatenate|average|maximum)$/i;

/** The two operands of the join that failed, in the order of the step's inputs. */
export async function joinedAt(situation: Situation): Promise<PlainNode[]> {
  const { op = "", leaf, site } = situation.trace.failure?.step ?? {};
  if (!JOIN.test(op)) return [];
  if (!leaf) return (await failingExpression(situation)).find(({ operands }) => operands.length >= 2)?.operands ?? [];
  const lists = (await statementAt(situation, site)).flatMap((call) => {
    const [list] = call.type === "call" ? argumentsOf(call).positional : [];
    return list && /^(list|tuple)$/.test(list.type) && list.children.length === 2 ? [list.children] : [];
  });
  return lists.findLast((items) => items.every(({ type }) => type !== "integer")) ?? [];
}

/** The two sizes, smaller first, where the operands of the failing step differ between the batch and the channels. */
export function unequalSides({ trace }: Situation): [number, number] | undefined {
  const [left = [], right = []] = trace.failure?.step?.inputs ?? [];
  const axis = left.slice(0, -1).findIndex((size, index) => index > 0 && size !== right[index]);
  const [a = 0, b = 0] = [left[axis], right[axis]];
  return left.length === right.length && Math.min(a, b) > 0 ? [Math.min(a, b), Math.max(a, b)] : undefined;
}
