/** Keeps a size an integer: `//` for `/`, and `int(…)` around a ratio. */
import { operatorOf } from "../../python/constants.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { type Candidate, COST, type FileSplice, type Strategy } from "../strategy.ts";
import { replace } from "../syntax.ts";

function floored(path: string, node: PlainNode): FileSplice {
  const at = node.source.indexOf("/", node.children[0]?.end);
  return { path, start: at, end: at, text: "/" };
}

export const wholeNumbers: Strategy = async ({ trace, changes, draft }) => {
  if (trace.failure?.type !== "TypeError" || !/float/.test(trace.failure.message)) return [];
  const frames = trace.failure.frames.toReversed();
  const candidates: Candidate[] = [];
  const seen = new Set<PlainNode>();
  for (const [rank, site] of [...frames.slice(0, 3), ...changes.lines.slice(0, 40)].entries()) {
    const here = await draft.nodesOn(site);
    const read = new Set(here.filter(({ type }) => /^(identifier|attribute)$/.test(type)).map(({ text }) => text));
    const assignments =
      here[0]
        ?.above("class_definition", "function_definition")
        ?.descendants()
        .filter((node) => node.type === "assignment" && read.has(node.child("left")?.text ?? "")) ?? [];
    const arithmetic = [...here, ...assignments.flatMap((node) => node.descendants())].filter(
      (node) => node.type === "binary_operator" && !seen.has(node),
    );
    const cost = COST.carries + (changes.at(site) ? 0 : 1) + rank / 20;
    const divisions = [...new Set(arithmetic)].filter((node) => operatorOf(node) === "/");
    if (divisions.length > 1)
      candidates.push({ splices: divisions.map((node) => floored(site.path, node)), cost: cost + 0.5 });
    for (const node of new Set(arithmetic)) {
      seen.add(node);
      if (operatorOf(node) === "/") candidates.push({ splices: [floored(site.path, node)], cost });
      const isWhole = node.parent?.type !== "binary_operator" && /[*/]/.test(node.text);
      if (isWhole) candidates.push({ splices: [replace(site.path, node, `int(${node.text})`)], cost: cost + 2 });
    }
  }
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, 8);
};
