/** Gives a residual connection a projection, where its branch now changes the width or the stride. */
import { argumentOf } from "../../../python/call-arguments.ts";
import { replace, statementAfter, tupleOf } from "../../../python/edits.ts";
import { classSets } from "../../../python/names.ts";
import { spell } from "../../../python/spelling.ts";
import { failingOperations } from "../../failing.ts";
import type { Strategy } from "../../strategy.ts";
import { Layer } from "./layer.ts";

/** A layer like the branch's last, that does the whole branch's change of shape at once. */
function projectionOf(branch: readonly Layer[], last: Layer): string {
  const [from, to] = [branch[0]?.get("input")?.text, last.get("output")?.text];
  const stride = branch.map((layer) => layer.get("stride")?.text).find((text) => text && /[^1(), ]/.test(text));
  const kernel =
    last.kind === "Conv" ? tupleOf(last.step.inputs[0]?.slice(2).fill(1) ?? []) : last.get("kernel") && "1";
  const strided = stride && `${last.isTorch ? "stride" : "strides"}=${stride}`;
  const setting = last.isTorch ? "bias=False" : argumentOf(last.call, "rngs")?.parent?.text;
  const layer = `${last.call.child("function")?.text}(${[from, to, kernel, strided, setting].filter(Boolean).join(", ")})`;
  // A block that is built with several widths needs it only where they differ.
  const same = [from !== to && `${from} == ${to}`, stride && `${stride} == 1`].filter(Boolean).join(" and ");
  const isAlwaysNeeded = !last.isTorch || !same || /^\d+$/.test(`${from}${to}`) || /^\d+$/.test(`${stride}`);
  return isAlwaysNeeded ? layer : `${spell(last.call, "torch.nn.Identity")}() if ${same} else ${layer}`;
}

export const projectShortcut: Strategy = {
  id: "project-shortcut",
  handles: ["mismatch"],
  tier: "adds",
  examples: {
    module: `self.stem = nn.Conv2d(3, 4, 1)
      self.conv = nn.Conv2d(4, <<4|8>>, 3, padding=1<<|, stride=2>>)
      <<||self.shortcut = nn.Conv2d(4, 8, 1, stride=2, bias=False)>>
      x = self.stem(x)
      return (self.conv(x) + <<x|x|self.shortcut(x)>>).mean(dim=(1, 2, 3))`,
  },
  propose(situation) {
    const { op = "", inputs = [], layer: block, leaf } = situation.step ?? {};
    if (!/^[ir]?add$/i.test(op) || inputs[0]?.length !== inputs[1]?.length) return [];
    const prefix = block && !leaf ? `${block}.` : "";
    const inside = Layer.all(situation).filter((each) => each.get("output") && each.step.layer?.startsWith(prefix));
    return failingOperations(situation).flatMap(({ node, operands }) =>
      operands.map((shortcut, index) => {
        const takesIt = ({ step }: Layer): boolean => `${step.inputs[0]}` === `${inputs[index]}`;
        const from = prefix ? inside.findIndex(takesIt) : inside.findLastIndex(takesIt);
        const owner = node.above("class_definition") ?? node.above("function_definition", "module");
        const branch =
          from < 0 ? [] : inside.slice(from).filter(({ call }) => call.path === node.path && owner?.contains(call));
        const last = branch.at(-1);
        if (!last || !shortcut.is("identifier") || (node.is("augmented_assignment") && index === 0)) return undefined;
        const projection = projectionOf(branch, last);
        if (last.call.field === "function") return replace(shortcut, `${projection}(${shortcut.text})`);
        const name = `self.${["shortcut", "projection", "residual_projection"].find((each) => !classSets(node, each))}`;
        return [statementAfter(last.call, `${name} = ${projection}`), replace(shortcut, `${name}(${shortcut.text})`)];
      }),
    );
  },
};
