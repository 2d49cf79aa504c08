import { lineAt } from "../../../python/plain-tree.ts";
import { errorOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, keywordOf, suffixed } from "../../syntax.ts";

const MOST_FILES = 12;

/** NumPy computes in float64. Narrows the tensor where it is made from an array, nearest to the change first. */
export const backToSinglePrecision: Strategy = async (situation) => {
  const error = errorOf(situation, /double|float64/i);
  if (!error) return [];
  const { changes, draft, problem } = situation;
  const paths = new Set(
    [...changes.lines, ...changes.removed, ...error.sites, problem.comparison.target].map(({ path }) => path),
  );
  const found = await Promise.all(
    [...paths].slice(0, MOST_FILES).map(async (path) => {
      const calls = ((await draft.module(path))?.descendants() ?? []).filter(
        (node) =>
          node.type === "call" &&
          /^torch\.(from_numpy|tensor|as_tensor)$/.test(node.child("function")?.text ?? "") &&
          !keywordOf(node, "dtype") &&
          !(
            node.parent?.parent?.type === "call" &&
            /^(float|long|double|to|type|int|bool)$/.test(calleeOf(node.parent.parent))
          ),
      );
      const changed = changes.lines.filter((line) => line.path === path).map(({ line }) => line);
      return calls.map((node) => {
        const distance = Math.min(99, ...changed.map((line) => Math.abs(line - lineAt(node.source, node.start))));
        return { splices: [suffixed(path, node, ".float()")], cost: COST.mends + distance / 20 };
      });
    }),
  );
  return found.flat();
};
