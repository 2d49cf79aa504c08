import { argumentsOf } from "../../../python/call-arguments.ts";
import { operatorOf } from "../../../python/constants.ts";

import { faultOf, lossCallAt, nodesAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { replace, suffixed } from "../../syntax.ts";

const OPERATORS: Record<string, string> = { sub: "-", mul: "*", div: "/", truediv: "/", add: "+", eq: "==" };

const ADDS_AXIS = /(\.unsqueeze\((dim=)?-?1\)|\.(view|reshape)\(-1, 1\)|\[(:|\.\.\.), None\])$/;

/** Drops the spare axis where the two meet, so that the model and the data keep the shapes that they were given. */
export const alignLossShapes: Strategy = async (situation) => {
  const fault = faultOf(situation, "broadcast");
  const { prediction = [], target = [], op = "", sites: [site] = [] } = fault ?? {};
  const [short = [], long = []] = [prediction, target].sort((a, b) => a.length - b.length);
  const spare = long.findLastIndex((size, axis) => size === 1 && long.toSpliced(axis, 1).join() === short.join());
  if (!fault || !site || spare < 0) return [];

  const loss = op in OPERATORS ? undefined : await lossCallAt(situation, site);
  const operators = [
    ...(await nodesAt(situation, site, "binary_operator")),
    ...(await nodesAt(situation, site, "comparison_operator")),
  ].filter(({ node }) => operatorOf(node) === OPERATORS[op]);
  const pairs = loss ? [argumentsOf(loss.node).positional] : operators.map(({ node }) => node.children);
  const side = (long === prediction) === fault.predictionFirst ? 0 : 1;
  const squeeze = `.squeeze(${spare === long.length - 1 ? -1 : spare})`;
  const everywhere = pairs.flatMap((pair) => pair[side] ?? []).filter(({ type }) => type === "identifier");
  const together =
    everywhere.length > 1 && new Set(everywhere.map(({ text }) => text)).size === 1
      ? [{ splices: everywhere.map((operand) => suffixed(site.path, operand, squeeze)), cost: COST.mends }]
      : [];
  const alone = pairs.flatMap((pair) => {
    const operand = pair[side];
    if (!operand) return [];
    const isAdded = /^(call|subscript)$/.test(operand.type) && ADDS_AXIS.test(operand.text);
    const without = isAdded ? [replace(site.path, operand, operand.text.replace(ADDS_AXIS, ""))] : [];
    return [...without, suffixed(site.path, operand, squeeze)].map((splice, index) => ({
      splices: [splice],
      cost: COST.mends + index,
    }));
  });
  return [...together, ...alone];
};
