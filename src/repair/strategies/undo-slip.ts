/** Takes back an edit only where it has the marks of a slip: an axis, an order, a name, a dropped reshape. */
import type { ChangedLine, Piece } from "../../diagnose/changed-lines.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../strategy.ts";
import { calleeOf } from "../syntax.ts";
import { TAKES_AXES } from "./mend-axis.ts";

const RESHAPING_LINE = /^\s*(\w+) = (\1\.|torch\.|\1\[)/;
const RESHAPES = /transpose|permute|view|reshape|flatten|squeeze|Flatten|\[/;

const sortedWords = (text: string): string => (text.match(/\w+/g) ?? []).sort().join();

/** The cost of taking back these tokens; nothing where they may be the point of the change. */
async function costOf(
  { draft, trace, mismatch, changes }: Situation,
  line: ChangedLine,
  pieces: readonly Piece[],
): Promise<number | undefined> {
  const [old, text] = [pieces.map((piece) => piece.old).join(" "), pieces.map((piece) => piece.text).join(" ")];
  const at = await draft.offset(line, pieces[0]?.column);
  const calls = (await draft.nodesOn(line)).filter(
    (node) => node.type === "argument_list" && node.start < at && at < node.end,
  );
  const call = calls.at(-1)?.parent;
  const callee = call ? calleeOf(call) : "";
  const isAxis = /^[-\d, ]*$/.test(old + text) || /^[, ]*(dim|axis|keepdims?)=[-\w]+$/.test(old + text);
  if (isAxis && TAKES_AXES.test(callee) && !/chunk|split/.test(callee)) return COST.carries - 2;
  if (sortedWords(old) === sortedWords(text) && /\w/.test(old)) return COST.carries - 1;
  if (/^(view|reshape)$/.test(callee)) return COST.mends - 1;
  if (text === "" && RESHAPES.test(old)) return COST.mends - 1;
  // A number that its own call refuses has no consumer to be carried to.
  const { step, frames = [], message = "" } = trace.failure ?? {};
  const raised = step?.leaf ? step.built : frames.at(-1);
  const isRefused =
    !mismatch && raised?.path === line.path && raised.line === line.line && !/tuple|float/.test(message);
  if (isRefused && /^\d+$/.test(old) && /^\d+$/.test(text)) return COST.undoes - 5;
  const isOperator = /^[-+*/@ ]+$/.test(old + text);
  const isName = /^[a-z_]\w*$/.test(old) && /^[a-z_]\w*$/.test(text);
  // Taking back the only use of a new variable would throw away the lines that compute it.
  const uses =
    call
      ?.above("function_definition")
      ?.descendants()
      .filter((node) => node.text === text) ?? [];
  const isNewResult = changes.lines.some((each) => each.old === undefined && each.text.trim().startsWith(`${text} = `));
  if (isName && isNewResult && uses.length <= 2) return undefined;
  // The wrong name in the failing layer's own arguments, once carrying it further has been tried.
  if (isName && step?.leaf && raised?.path === line.path && raised.line === line.line) return COST.mends - 2;
  const isOtherRank = /\dd$/i.test(text) && old.replace(/\d(?=d$)/i, "") === text.replace(/\d(?=d$)/i, "");
  return isOperator || isName || isOtherRank ? COST.undoes - 5 : undefined;
}

export const undoSlip: Strategy = async (situation) => {
  const { draft, changes, problem } = situation;
  if (problem.observation) return [];
  const candidates: Candidate[] = [];
  for (const line of changes.lines
    .filter(({ path, old }) => old !== undefined && path.match(/\.(py|ipynb)$/))
    .slice(0, 60)) {
    const start = await draft.offset(line);
    const groups = line.pieces.length > 1 ? [line.pieces, ...line.pieces.map((piece) => [piece])] : [line.pieces];
    for (const pieces of groups.filter((group) => group.length > 0)) {
      const cost = await costOf(situation, line, pieces);
      const splices = pieces.map(({ column, endColumn, old }) => ({
        path: line.path,
        start: start + column,
        end: start + endColumn,
        text: old,
      }));
      if (cost !== undefined) candidates.push({ splices, cost, isGuess: true });
    }
  }
  for (const line of changes.removed.filter(
    ({ old }) => RESHAPES.test(old) && (RESHAPING_LINE.test(old) || /^\s*[\w.]*Flatten\(\),$/.test(old)),
  )) {
    const start = await draft.offset(line);
    candidates.push({
      splices: [{ path: line.path, start, end: start, text: `${line.old}\n` }],
      cost: COST.mends - 1,
      isGuess: true,
    });
  }
  return candidates.sort((a, b) => a.cost - b.cost).slice(0, 6);
};
