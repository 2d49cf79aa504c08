/** Undoes parts of a change, to see which of them a fault needs. */
import type { FileSplice } from "../python/edits.ts";
import type { Piece, RowHunk } from "../python/row-diff.ts";
import { applySplices } from "../source/edits.ts";
import { passed, traceOf } from "../trace/protocol.ts";
import type { ChangedLine } from "./changed-lines.ts";
import type { Case, Problem } from "./problem.ts";
import { advance, stillWrong } from "./progress.ts";
import type { Suspect } from "./signs.ts";
import { failsTheSameWay } from "./traces.ts";
import { shows } from "./verdicts/silent.ts";

/** What undoing a part does to the fault. It only `alters` it where the rest needs that part, as with a new class. */
export type Effect = "cures" | "alters" | "nothing";

const depthOf = (text: string): number => text.replace(/[^([{]/g, "").length - text.replace(/[^)\]}]/g, "").length;

/** A line that opens or closes a bracket can only be undone with the rest of its row. */
function piecesToUndo({ pieces, row, old }: ChangedLine, lines: readonly ChangedLine[]): Piece[] {
  const isBalanced = pieces.reduce((depth, piece) => depth + depthOf(piece.text) - depthOf(piece.old), 0) === 0;
  return isBalanced || !old ? pieces : lines.filter((line) => line.row === row).flatMap((line) => line.pieces);
}

/** A line that moved is put back where it was. */
export function undoingOf(part: Suspect | RowHunk, { changes }: Pick<Case, "changes">): FileSplice[] {
  const lines = changes.lines.filter((line) => line === part || line.hunk === part);
  const origins = changes.removed.filter(
    ({ path, old, hunk }) => hunk !== part && lines.some((line) => line.path === path && line.text === old),
  );
  const own = "pieces" in part ? piecesToUndo(part, changes.lines) : [part];
  return [...own, ...origins.slice(0, 1)].map(({ undo }) => undo);
}

export async function effectOf(splices: FileSplice[], problem: Problem, { change, tracer }: Case): Promise<Effect> {
  const { comparison, head, observation } = problem;
  const path = splices[0]?.path;
  if (path === undefined) return "alters";
  const text = applySplices((await change.head.text(path)) ?? "", splices);
  const { build, calls } = comparison.head;
  const run = await tracer.run(new Map([[path, text]]), { build, calls, probe: !!observation });
  const [wrong, again] = [stillWrong(problem, run), traceOf(run, head.key)];
  // Getting as far as another bug is a cure too.
  if (!wrong || (!observation && advance(head, wrong) > 0 && wrong.failure?.mismatch)) return "cures";
  if (observation) return shows(run, observation) ? "nothing" : "alters";
  const isSame =
    failsTheSameWay(head.failure, again?.failure) &&
    `${head.failure?.step?.inputs}` === `${again?.failure?.step?.inputs}`;
  return isSame || (!head.failure && passed(again)) ? "nothing" : "alters";
}
