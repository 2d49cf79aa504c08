/** Gives a residual connection a projection, where its branch now changes the width or the stride. */
import type { PlainNode } from "../../python/plain-tree.ts";
import { constructionOf, failingExpression } from "../calls.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../strategy.ts";
import { argumentOf, replace, spellingOf } from "../syntax.ts";

const WEIGHTED = /^(Conv\dd|Linear)$/;

/** The constructions of the layers between the shortcut's source and the sum. */
async function branchOf(situation: Situation, shortcut: readonly number[], init: PlainNode): Promise<PlainNode[]> {
  const { steps, failure } = situation.trace;
  const prefix = failure?.step?.layer ? `${failure.step.layer}.` : "";
  const inside = steps.filter(({ leaf, layer, op }) => leaf && layer?.startsWith(prefix) && /conv|linear/.test(op));
  const from = prefix ? inside.findIndex(takes) : inside.findLastIndex(takes);
  function takes({ inputs }: (typeof steps)[number]): boolean {
    return inputs[0]?.join() === shortcut.join();
  }
  const calls = await Promise.all(
    inside.slice(from < 0 ? inside.length : from).map((step) => constructionOf(situation, step, WEIGHTED)),
  );
  return calls.filter((call): call is PlainNode => !!call && call.source === init.source && init.contains(call));
}

export const addProjection: Strategy = async (situation) => {
  const step = situation.trace.failure?.step;
  if (!step || !/^[ir]?add$/.test(step.op) || step.inputs[0]?.length !== step.inputs[1]?.length) return [];
  const candidates: Candidate[] = [];
  for (const { path, node, operands } of await failingExpression(situation)) {
    const methods = node.above("class_definition")?.child("body")?.children ?? [];
    const init = methods.find((method) => method.child("name")?.text === "__init__");
    const nn = spellingOf("nn", node.source);
    for (const [index, operand] of operands.entries()) {
      const isTarget = node.type === "augmented_assignment" && index === 0;
      const branch =
        init && operand.type === "identifier" && !isTarget
          ? await branchOf(situation, step.inputs[index] ?? [], init)
          : [];
      const [first, last] = [branch[0], branch.at(-1)];
      const width = first && argumentOf(first, ["in_channels", "in_features"], 0)?.text;
      const newWidth = last && argumentOf(last, ["out_channels", "out_features"], 1)?.text;
      const statement = init?.child("body")?.children.find((each) => last && each.contains(last));
      if (!first || !width || !newWidth || !statement || !nn) continue;
      const kind = /Conv\dd/.exec(first.child("function")?.text ?? "")?.[0];
      const stride =
        kind && branch.map((call) => argumentOf(call, ["stride"], 3)?.text).find((text) => text && text !== "1");
      const layer = kind
        ? `${nn}.${kind}(${width}, ${newWidth}, 1${stride ? `, stride=${stride}` : ""}, bias=False)`
        : `${nn}.Linear(${width}, ${newWidth}, bias=False)`;
      const isAlwaysNeeded = /^\d+$/.test(width + newWidth) || /^\d+$/.test(stride || "");
      const same = [
        ...(width === newWidth ? [] : [`${width} == ${newWidth}`]),
        ...(stride ? [`${stride} == 1`] : []),
      ].join(" and ");
      const name = ["shortcut", "projection", "residual_projection"].find(
        (each) => !init?.parent?.text.includes(`self.${each}`),
      );
      const indent = /[ \t]*$/.exec(node.source.slice(0, statement.start))?.[0];
      const end = node.source.indexOf("\n", statement.end);
      const line = `\n${indent}self.${name} = ${isAlwaysNeeded || !same ? layer : `${nn}.Identity() if ${same} else ${layer}`}`;
      candidates.push({
        splices: [{ path, start: end, end, text: line }, replace(path, operand, `self.${name}(${operand.text})`)],
        cost: COST.adds,
      });
    }
  }
  return candidates;
};
