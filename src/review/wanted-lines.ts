/** The changed lines that witnesses should be found for. */
import type { ChangedLines } from "../diagnose/changed-lines.ts";
import type { StageResult } from "../finding/report.ts";
import { namesAround } from "../propose/definitions.ts";
import type { Wanted } from "../propose/tests.ts";
import type { ProjectIndex } from "../select/project-index.ts";
import { placeKey } from "../trace/coverage.ts";
import type { Site } from "../trace/protocol.ts";

const MOST_LINES = 2000;

/** Those that were counted and have not run. A call that passes says nothing of a layer that it leaves out. */
export function linesNotRun({ lines }: StageResult): Site[] {
  const groups = lines?.notRun.filter(({ path, why }) => path.endsWith(".py") && why !== "layer-not-called") ?? [];
  return groups.flatMap(({ path, lines }) => lines.map((line) => ({ path, line })));
}

/** With the places where the change only took something out of a definition that is no part of a model that ran. */
export async function wantedLines(
  index: ProjectIndex,
  changes: ChangedLines,
  result: StageResult,
  isCode: (path: string) => boolean,
): Promise<Wanted[]> {
  const removals = changes.removed.filter(({ path, hunk }) => isCode(path) && hunk.written.length === 0);
  const open = linesNotRun(result);
  const isOpen = new Set(open.map(placeKey));
  const wanted: Wanted[] = [];
  for (const { path, line } of [...open, ...removals].slice(0, MOST_LINES)) {
    const names = await namesAround(index, { path, line });
    const hasRun = result.models?.some((model) => model.path === path && model.name === names[0]);
    if (isOpen.has(placeKey({ path, line })) || (names.length > 0 && !hasRun)) wanted.push({ path, line, names });
  }
  return wanted;
}
