import { librariesIn } from "../select/frameworks.ts";
import { outlineOf } from "../select/outline.ts";
import type { Target } from "../select/plan.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import type { Run } from "../trace/protocol.ts";
import type { Case } from "./problem.ts";

/** The changed files of deep-learning code: a run went through them, or they import a framework, or NumPy beside one. */
export async function codeFiles(
  { change, changes }: Pick<Case, "change" | "changes">,
  targets: readonly Target[],
  runs: readonly Run[],
): Promise<Set<string>> {
  const used = new Set([...targets, ...runs.flatMap(({ reached }) => reached)].map(({ path }) => path));
  const found = new Set<string>();
  for (const path of new Set([...changes.lines, ...changes.removed].map((line) => line.path))) {
    if (!isPythonPath(path)) continue;
    const outline = await outlineOf(path, (await change.head.text(path)) ?? "");
    const feedsAModel = targets.length > 0 && outline.imports.some(({ module }) => module?.split(".")[0] === "numpy");
    if (used.has(path) || feedsAModel || librariesIn(outline).length > 0) found.add(path);
  }
  return found;
}
