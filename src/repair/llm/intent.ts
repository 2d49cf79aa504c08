/**
 * The shortest way to make a model run again is to take the change back, or to silence the error. Rules know which
 * edits are slips; a language model's word for it is not taken, so its patch must leave every edit in place.
 */

import type { ChangedLines } from "../../diagnose/changed-lines.ts";
import type { Case, Problem } from "../../diagnose/problem.ts";
import type { Edit } from "../../finding/finding.ts";
import type { Piece } from "../../python/row-diff.ts";
import type { Run, Step } from "../../trace/protocol.ts";
import type { Draft } from "../draft.ts";

const SILENCES = /^\s*(try\s*:|with\b.*\bsuppress\()|\b_?exit\(|#\s*dgr:/;
const CHECKS = /^\s*(assert|raise)\b/;
const CODE = /^\s*(?!pass\s*$)[^\s#]/;

const count = <T>(items: readonly T[], test: (item: T) => boolean): number => items.filter(test).length;

const gain = ({ before, after }: Edit, pattern: RegExp): number =>
  count(after, (text) => pattern.test(text)) - count(before, (text) => pattern.test(text));

export const SILENCING = "it silences the error instead of mending it";

export function silences(edits: readonly Edit[]): boolean {
  return edits.some((edit) => gain(edit, SILENCES) > 0 || gain(edit, CHECKS) < 0);
}

function undoneEdit(before: ChangedLines, after: ChangedLines): string | undefined {
  for (const { path, line, old, pieces } of before.lines.filter((each) => each.old !== undefined)) {
    for (const piece of pieces) {
      const replacesIt = (other: Piece): boolean =>
        piece.old ? other.old.includes(piece.old) : other.text.includes(piece.text.trim());
      const places = ({ lines }: ChangedLines): number =>
        lines.flatMap((each) => (each.path === path && each.old === old ? each.pieces.filter(replacesIt) : [])).length;
      if (places(after) < places(before)) return `it takes back the change's edit at ${path}:${line}`;
    }
  }
  const restored = before.removed.find(({ path, old }) => {
    const places = ({ removed, lines }: ChangedLines): number =>
      count([...removed, ...lines], (each) => each.path === path && each.old === old);
    return places(after) < places(before);
  });
  return restored && `it restores a line that the change removed at ${restored.path}:${restored.line}`;
}

/** What the patch's text gives away, before anything runs. */
export async function objectionToText({ changes }: Case, draft: Draft): Promise<string | undefined> {
  const edits = await draft.edits();
  if (silences(edits)) return SILENCING;
  for (const edit of edits) {
    const { path, line, before } = edit;
    const isMoved = (text: string): boolean => edits.some(({ after }) => after.some((it) => it.trim() === text.trim()));
    const losesNewLine = before.some((text, index) => changes.at({ path, line: line + index }) && !isMoved(text));
    if (losesNewLine && gain(edit, CODE) < 0) return `it deletes a line that the change wrote at ${path}:${line}`;
  }
  return undoneEdit(changes, await changes.with(draft.patch));
}

/** The number of weights that each layer used. */
function weightsIn(steps: readonly Step[]): Map<string, number> {
  return new Map(
    steps.flatMap(({ layer, leaf, parameters }) => (layer && leaf && parameters ? [[layer, parameters]] : [])),
  );
}

/** What only a run shows: `128 // 2` undoes a widening as well as `64` does. */
export function objectionToRun({ comparison, head, base }: Problem, runs: readonly Run[]): string | undefined {
  const run = runs.find(({ build }) => build.path === comparison.build.path && build.name === comparison.build.name);
  const after = weightsIn(run?.traces.flatMap(({ steps }) => steps) ?? []);
  const [old, unpatched] = [weightsIn(base?.steps ?? []), weightsIn(head.steps)];
  const failed = weightsIn(head.failure?.step && head.failure.phase === "forward" ? [head.failure.step] : []);
  for (const [layer, weights] of [...unpatched, ...failed]) {
    if (!after.has(layer)) return `it removes the layer ${layer}`;
    const wasResized = !failed.has(layer) && old.has(layer) && old.get(layer) !== weights;
    if (wasResized && after.get(layer) !== weights) return `it resizes ${layer}, whose size the change set`;
  }
  return undefined;
}
