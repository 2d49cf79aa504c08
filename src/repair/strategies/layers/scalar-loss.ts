/** Lets `grad` take a loss that now returns more than one number: `has_aux`, or a mean over the samples. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { type Candidate, COST, type Strategy } from "../../strategy.ts";
import { calleeOf, keywordOf, replace, suffixed, withArgument } from "../../syntax.ts";

const isGradient = (node: PlainNode): boolean => /^(value_and_)?grad$/.test(calleeOf(node));

function withAuxiliary(path: string, gradient: PlainNode): Candidate[] {
  const flag = withArgument(path, gradient, "has_aux", -1, "True");
  const result = gradient.field === "function" ? gradient.parent : undefined;
  const target = result?.field === "right" ? result.parent?.child("left") : undefined;
  // The caller may or may not have been told about the second value.
  const paired = calleeOf(gradient) === "grad" ? target : target?.children[0];
  if (paired?.type !== "identifier") return [{ splices: [flag], cost: COST.carries }];
  const text = paired === target ? `${paired.text}, _` : `(${paired.text}, _)`;
  return [{ splices: [flag, replace(path, paired, text)], cost: COST.carries }];
}

export const scalarLoss: Strategy = async ({ trace, draft, changes }) => {
  const { message = "", frames = [] } = trace.failure ?? {};
  const site = message.startsWith("Gradient only defined for scalar-output") ? frames.at(-1) : undefined;
  if (!site) return [];
  const here = (await draft.nodesOn(site)).filter(isGradient);
  const gradients = here.length > 0 ? here : ((await draft.module(site.path))?.descendants().filter(isGradient) ?? []);
  if (!message.includes("Output had shape"))
    return gradients.filter((each) => !keywordOf(each, "has_aux")).flatMap((each) => withAuxiliary(site.path, each));
  const names = gradients.map((each) => argumentsOf(each).positional[0]?.text);
  const candidates: Candidate[] = [];
  for (const path of new Set([site.path, ...changes.lines.map((line) => line.path)])) {
    for (const node of (await draft.module(path))?.descendants() ?? []) {
      const isLoss =
        node.type === "return_statement" && names.includes(node.above("function_definition")?.child("name")?.text);
      const [value] = isLoss ? node.children : [];
      const loss = value?.type === "expression_list" ? value.children[0] : value;
      if (loss) candidates.push({ splices: [suffixed(path, loss, ".mean()")], cost: COST.carries });
    }
  }
  return candidates;
};
