/** Keeps a size an integer: `//` for `/`, and `int(…)` around a ratio. */
import { operatorOf } from "../../../python/constants.ts";
import { replace } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Strategy } from "../../strategy.ts";

function floored(node: PlainNode) {
  const at = node.source.indexOf("/", node.children[0]?.end);
  return { path: node.path, start: at, end: at, text: "/" };
}

export const wholeNumbers: Strategy = {
  id: "whole-numbers",
  handles: ["got-float"],
  tier: "carries",
  examples: { module: "self.first = nn.Linear(6, 24 <<//|/|//>> 2)\nreturn self.first(x)" },
  propose(situation) {
    const { sites, changes } = situation;
    const places = [...sites.slice(0, 3), ...changes.lines.slice(0, 40)].toSorted(
      (a, b) => +!changes.at(a) - +!changes.at(b),
    );
    const groups = places.map((site) => {
      const here = situation.nodesAt(site);
      const owner = here[0]?.above("class_definition", "function_definition");
      const feeding = owner
        ?.find("assignment")
        .filter((node) => here.some(({ text }) => text === node.child("left")?.text));
      return [...new Set([...here, ...(feeding ?? []).flatMap((node) => node.descendants())])].filter((node) =>
        node.is("binary_operator"),
      );
    });
    const divisions = groups.map((group) => group.filter((node) => operatorOf(node) === "/").map(floored));
    const ratios = [...new Set(groups.flat())].filter(
      (node) => !node.parent?.is("binary_operator") && /[*/]/.test(node.text),
    );
    const together = divisions.filter(({ length }) => length > 1);
    return [...divisions.flat(), ...together, ...ratios.map((node) => replace(node, `int(${node.text})`))];
  },
};
