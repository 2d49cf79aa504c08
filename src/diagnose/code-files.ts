import { frameworksIn } from "../select/frameworks.ts";
import { outlineOf } from "../select/outline.ts";
import type { Target } from "../select/plan.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import type { Run } from "../trace/protocol.ts";
import type { Case } from "./problem.ts";

/** The changed files of deep-learning code: those that import a framework, or that a run went through. */
export async function codeFiles(
  { change, changes }: Pick<Case, "change" | "changes">,
  targets: readonly Target[],
  runs: readonly Run[],
): Promise<Set<string>> {
  const used = new Set([...targets, ...runs.flatMap(({ reached }) => reached)].map(({ path }) => path));
  const found = new Set<string>();
  for (const path of new Set([...changes.lines, ...changes.removed].map((line) => line.path))) {
    if (!isPythonPath(path)) continue;
    if (used.has(path) || frameworksIn(await outlineOf(path, (await change.head.text(path)) ?? "")).length > 0)
      found.add(path);
  }
  return found;
}
