/** Brings a dense prediction back to its input's resolution, where a new stride left it smaller. */

import { COST, type Strategy } from "../strategy.ts";
import { replace, spellingOf } from "../syntax.ts";

export const resizeOutput: Strategy = async ({ problem, trace, draft }) => {
  const last = problem.comparison.base?.traces.find(({ outputs }) => outputs.length > 0);
  const [input = [], output = []] = [last?.inputs[0]?.shape, last?.outputs[0]?.shape];
  const wasDense = input.length === 4 && input.slice(2).join() === output.slice(2).join();
  const now = trace.failure?.step?.inputs[0] ?? [];
  const isFraction = (now[2] ?? 1) < (input[2] ?? 0) && (input[2] ?? 0) % (now[2] ?? 1) === 0;
  const site = trace.steps.findLast(({ layer }) => layer !== undefined)?.site;
  if (trace.failure?.phase !== "caller" || !wasDense || !isFraction || !site) return [];
  const forward = (await draft.nodesOn(site))[0]?.above("function_definition");
  const parameter = forward?.child("parameters")?.children[1];
  const result = forward?.child("body")?.children.at(-1);
  const value = result?.type === "return_statement" ? result.children[0] : undefined;
  const functional = value && spellingOf("functional", value.source);
  const name = parameter?.children[0]?.text ?? parameter?.text;
  const isReassigned = forward
    ?.descendants()
    .some((node) => node.type === "assignment" && node.child("left")?.text === name);
  if (!value || !functional) return [];
  const size = isReassigned ? `scale_factor=${(input[2] ?? 0) / (now[2] ?? 1)}` : `size=${name}.shape[2:]`;
  return [
    {
      splices: [replace(site.path, value, `${functional}.interpolate(${value.text}, ${size}, mode="bilinear")`)],
      cost: COST.mends,
    },
  ];
};
