/** Compares two versions of a file token by token: a call that gained `bias=False` did not change its sizes. */
import { diffArrays } from "diff";
import { hunksBetween } from "../source/hunks.ts";
import { commonEnds } from "../source/line-matches.ts";
import { groupBy, remembering } from "../support/collections.ts";
import { flatMapInTurns } from "../support/turns.ts";
import type { FileSplice } from "./edits.ts";
import { pairsIn } from "./row-pairs.ts";
import { type Row, type Token, wordsOf } from "./rows.ts";

export interface Version {
  text: string;
  rows: Row[];
}

/** A run of tokens that differs from the row's old form. `text` and `old` are their words, without spaces. */
export interface Piece {
  line: number;
  start: number;
  end: number;
  text: string;
  old: string;
  /** As head has it. */
  written: string;
  undo: FileSplice;
}

/** Neighbouring rows that differ. */
export interface RowHunk {
  undo: FileSplice;
  /** Each row of head, with the row of base that it replaces, if any. */
  written: { row: Row; old?: Row; pieces: Piece[] }[];
  /** Rows of base with no counterpart, each with the row of head that now follows. */
  removed: { old: Row; line: number; undo: FileSplice }[];
}

/** The search takes the square of this in time. Past it, what is left between the common ends counts as rewritten. */
const MOST_DIFFERENCES = 600;

/** Commas and operators count double, so that `32, 64` to `64, 128` is two new numbers and not a moved one. */
const weighted = ({ tokens }: Row): Token[] =>
  tokens.flatMap((token) =>
    /^[-,+*/]+$/.test(token.word) ? [token, { ...token, word: "", start: token.end }] : [token],
  );

function differences(before: Token[], after: Token[]): { added: boolean; removed: boolean; count: number }[] {
  const comparator = (a: Token, b: Token): boolean => a.word === b.word;
  const found = diffArrays(before, after, { comparator, maxEditLength: MOST_DIFFERENCES });
  if (found) return found;
  const { head, tail } = commonEnds(before, after, comparator);
  return [
    { added: false, removed: false, count: head },
    { added: false, removed: true, count: before.length - head - tail },
    { added: true, removed: false, count: after.length - head - tail },
  ];
}

function piecesOf(path: string, base: Version, head: Version, old: Row, row: Row): Piece[] {
  const [before, after] = [weighted(old), weighted(row)];
  const runs: { from: number; to: number; removed: Token[]; added: Token[] }[] = [];
  let [from, to, isOpen] = [0, 0, false];
  for (const { added, removed, count } of differences(before, after)) {
    if ((added || removed) && !isOpen) runs.push({ from, to, removed: [], added: [] });
    isOpen = added || removed;
    const run = runs.at(-1);
    if (run && removed) run.removed = run.removed.concat(before.slice(from, from + count));
    if (run && added) run.added = run.added.concat(after.slice(to, to + count));
    [from, to] = [from + (added ? 0 : count), to + (removed ? 0 : count)];
  }
  return runs.flatMap(({ from, to, removed, added }) => {
    // The undoing takes along the space in front of the run.
    const [was = 0, start = 0] = [before[from - 1]?.end ?? before[0]?.start, after[to - 1]?.end ?? after[0]?.start];
    const end = added.at(-1)?.end ?? start;
    const undo = { path, start, end, text: base.text.slice(was, removed.at(-1)?.end ?? was) };
    const line = (added.find(({ word }) => word && word !== ",") ?? after[to - 1] ?? row).line;
    const piece = { line, start: added[0]?.start ?? start, end, text: wordsOf(added), old: wordsOf(removed), undo };
    return piece.text === piece.old ? [] : [{ ...piece, written: head.text.slice(piece.start, end) }];
  });
}

/** A piece for each line of a new row that does more than close a bracket. */
function wholeLines(path: string, head: Version, { tokens, start, end }: Row): Piece[] {
  const lines = [...groupBy(tokens, ({ line }) => line)];
  return lines
    .filter(([, here]) => here.some(({ word }) => !/^[)\]},]$/.test(word)))
    .map(([line, here]) => {
      const undo = { path, start, end: end + 1, text: "" };
      const [from = start, to = end] = [here[0]?.start, here.at(-1)?.end];
      return { line, start: from, end: to, text: wordsOf(here), old: "", written: head.text.slice(from, to), undo };
    });
}

export async function rowHunks(path: string, base: Version, head: Version): Promise<RowHunk[]> {
  const keysIn = ({ text }: Version) =>
    remembering(
      ({ start, tokens }: Row) => text.slice(start, tokens[0]?.start ?? start) + wordsOf(tokens).replaceAll("\n", " "),
    );
  const [oldKey, newKey] = [keysIn(base), keysIn(head)];
  const before = (await flatMapInTurns(base.rows, (row) => [`${oldKey(row)}\n`])).join("");
  const after = (await flatMapInTurns(head.rows, (row) => [`${newKey(row)}\n`])).join("");
  const hunks = hunksBetween(base.text && before, after).map(({ baseStart, baseCount, headStart, headCount }) => ({
    olds: base.rows.slice(baseStart - 1, baseStart - 1 + baseCount),
    rows: head.rows.slice(headStart - 1, headStart - 1 + headCount),
    next: head.rows[headStart - 1 + headCount] ?? {
      line: (head.rows.at(-1)?.endLine ?? 0) + 1,
      start: head.text.length,
    },
  }));
  const gone = new Map(hunks.flatMap(({ olds }) => olds.map((old) => [oldKey(old), old])));
  const linesOf = (olds: Row[]): string => olds.map(({ start, end }) => `${base.text.slice(start, end)}\n`).join("");
  const pairs = await pairsIn(hunks);
  const kept = new Set(pairs.values());
  const found: RowHunk[] = [];
  for (const { olds, rows, next } of hunks) {
    const paired = rows.filter((row) => pairs.has(row));
    found.push({
      undo: { path, start: (rows[0] ?? next).start, end: next.start, text: linesOf(olds) },
      written: await flatMapInTurns(rows, (row) => {
        // A row that only moved is its own old form.
        const old = pairs.get(row) ?? gone.get(newKey(row));
        return [{ row, old, pieces: old ? piecesOf(path, base, head, old, row) : wholeLines(path, head, row) }];
      }),
      removed: olds
        .filter((old) => !kept.has(old))
        .map((old) => {
          const { line, start } = paired.find((row) => (pairs.get(row)?.line ?? 0) > old.line) ?? next;
          return { old, line, undo: { path, start, end: start, text: linesOf([old]) } };
        }),
    });
  }
  return found;
}
