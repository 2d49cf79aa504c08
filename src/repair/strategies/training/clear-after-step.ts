import { argumentsOf } from "../../../python/call-arguments.ts";
import { callsAt, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { insertedAfter, only, removedStatement, replace, statementOf } from "../../syntax.ts";

/** Clears gradients right after the step, which is right with and without accumulation. */
export const clearAfterStep: Strategy = async (situation) => {
  const fault = faultOf(situation, "gradients-not-cleared", "gradients-discarded");
  const step = only(await callsAt(situation, fault?.step, /^step$/));
  if (!fault || !step) return [];
  const { path, node } = step;
  // A gradient scaler takes the optimizer as its argument.
  const optimizer = (argumentsOf(node).positional[0] ?? node.child("function")?.child("object"))?.text;
  const statements = (
    node.above("for_statement", "while_statement", "function_definition")?.descendants() ?? []
  ).filter(({ type, text }) => type === "expression_statement" && /^[\w.]+\.zero_grad\b/.test(text));
  const uncalled = statements.find(({ text }) => text === `${optimizer}.zero_grad`);
  if (uncalled) return [{ splices: [replace(path, uncalled, `${uncalled.text}()`)], cost: COST.mends }];
  const early = fault.kind === "gradients-discarded" ? only(statements) : undefined;
  const block = statementOf(node).parent?.children ?? [];
  const last = block.find(({ start, text }) => start > node.start && /^\w+\.update\(\)$/.test(text)) ?? node;
  const clearing = insertedAfter(path, last, early?.text ?? `${optimizer}.zero_grad()`);
  return [{ splices: [...(early ? [removedStatement(path, early)] : []), clearing], cost: COST.adds }];
};
