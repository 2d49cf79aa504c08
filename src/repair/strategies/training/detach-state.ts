import { lineAt, type PlainNode } from "../../../python/plain-tree.ts";
import { errorOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { insertedAfter } from "../../syntax.ts";

/** The names that an assignment sets, if a later turn of the loop or call of the method reads them again. */
function carriedBy(assignment: PlainNode): string[] {
  const [left, right] = [assignment.child("left"), assignment.child("right")];
  const targets = (left?.type === "pattern_list" ? left.children : left ? [left] : []).map(({ text }) => text);
  const method = assignment.above("function_definition")?.child("name")?.text;
  const isInLoop = !!assignment.above("for_statement", "while_statement") && method !== "forward";
  const reads = new Set(right?.descendants().map(({ text }) => text));
  return targets.filter((name) =>
    name.startsWith("self.")
      ? !/^(__init__|reset\w*)$/.test(method ?? "") && right?.type !== "none"
      : isInLoop && reads.has(name),
  );
}

/** State that outlives a step is kept, and cut from the graph that `backward` has freed. */
export const detachState: Strategy = async (situation) => {
  const error = errorOf(situation, /through the graph a second time/);
  const { trace, draft, changes } = situation;
  if (!error) return [];
  const paths = new Set(
    [...changes.lines, ...error.sites, ...(trace.model ? [trace.model] : [])].map(({ path }) => path),
  );
  const modules = await Promise.all([...paths].map(async (path) => ({ path, module: await draft.module(path) })));
  const carried = modules.flatMap(({ path, module }) =>
    (module?.descendants() ?? [])
      .filter(({ type }) => type === "assignment")
      .flatMap((node) => carriedBy(node).map((name) => ({ path, node, name }))),
  );
  return carried
    .filter(
      ({ path, node, name }) =>
        (name.startsWith("self.") && changes.at({ path, line: lineAt(node.source, node.start) })) ||
        /hid|state|mem|carry|cache|prev|last|context|running|ema|avg|mean|cent[er]|queue|bank|\bh[xc0]?\b|\bc\b/i.test(
          name,
        ),
    )
    .flatMap(({ path, node, name }) =>
      [`${name}.detach()`, `tuple(part.detach() for part in ${name})`].map((value, index) => ({
        splices: [insertedAfter(path, node, `${name} = ${value}`)],
        cost: COST.adds + index,
      })),
    );
};
