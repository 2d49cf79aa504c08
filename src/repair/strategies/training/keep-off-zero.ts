import { operatorOf } from "../../../python/constants.ts";
import { callsAt, faultOf, nodesAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { operandsOf, suffixed } from "../../syntax.ts";

const OPERATORS: Record<string, RegExp> = {
  pow: /^\*\*$/,
  div: /^\/$/,
  truediv: /^\/$/,
  rdiv: /^\/$/,
  rtruediv: /^\/$/,
};

/** Bounds an operand that reaches exactly zero. One that goes negative is another fault, which a bound would hide. */
export const keepOffZero: Strategy = async (situation) => {
  const { op = "", atZero, sites: [site] = [] } = faultOf(situation, "non-finite") ?? {};
  if (!atZero || !site) return [];
  const side = op.includes("div") ? 1 : 0;
  const operators = (await nodesAt(situation, site, "binary_operator")).flatMap(({ node }) =>
    OPERATORS[op]?.test(operatorOf(node)) ? (node.children[side] ?? []) : [],
  );
  const calls = (await callsAt(situation, site, new RegExp(`^${op}$`))).flatMap(({ node }) => {
    const { tensor, rest } = operandsOf(node);
    return (side ? rest[0] : tensor) ?? [];
  });
  const splices = [...operators, ...calls].map((operand) =>
    suffixed(site.path, operand, `.clamp_min(${side ? "1e-6" : "1e-12"})`),
  );
  const choices = [...splices.map((splice) => [splice]), ...(splices.length === 2 ? [splices] : [])];
  return choices.map((each) => ({ splices: each, cost: COST.mends + each.length }));
};
