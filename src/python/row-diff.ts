/** Compares two versions of a file token by token: a call that gained `bias=False` did not change its sizes. */
import { diffArrays } from "diff";
import { hunksBetween } from "../source/hunks.ts";
import type { FileSplice } from "./edits.ts";
import type { Row, Token } from "./rows.ts";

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

const LARGEST_PAIRING = 40_000;
const LEAST_LIKENESS = 0.55;

export const wordsOf = (tokens: readonly Token[]): string =>
  tokens.reduce((text, { word }) => text + (/\w$/.test(text) && /^\w/.test(word) ? " " : "") + word, "");

function likeness(a: Row, b: Row): number {
  const [left = [], right = []] = [a, b].map(({ tokens }): string[] => wordsOf(tokens).match(/\w+/g) ?? []);
  const shared = diffArrays(left, right).reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.count), 0);
  const target = ({ tokens }: Row): string | undefined => /^([^=(]+)[=:]/.exec(wordsOf(tokens))?.[1];
  return (2 * shared) / (left.length + right.length || 1) + (target(a) === target(b) ? 0.2 : -0.2);
}

/** Pairs each new row of a hunk with the old one most like it. */
function pairing(before: readonly Row[], after: readonly Row[]): Map<Row, Row> {
  const pairs = new Map<Row, Row>();
  if (before.length * after.length > LARGEST_PAIRING) return pairs;
  const scored = after.flatMap((row, to) =>
    before.map((old, from) => ({ row, old, score: likeness(old, row) - Math.abs(from - to) / 1000 })),
  );
  const taken = new Set<Row>();
  for (const { row, old, score } of scored.sort((a, b) => b.score - a.score)) {
    if (score < LEAST_LIKENESS || pairs.has(row) || taken.has(old)) continue;
    pairs.set(row, old);
    taken.add(old);
  }
  return pairs;
}

/** Commas and operators count double, so that `32, 64` to `64, 128` is two new numbers and not a moved one. */
const weighted = ({ tokens }: Row): Token[] =>
  tokens.flatMap((token) =>
    /^[-,+*/]+$/.test(token.word) ? [token, { ...token, word: "", start: token.end }] : [token],
  );

function piecesOf(path: string, base: Version, head: Version, old: Row, row: Row): Piece[] {
  const [before, after] = [weighted(old), weighted(row)];
  const runs: { from: number; to: number; removed: Token[]; added: Token[] }[] = [];
  let [from, to, isOpen] = [0, 0, false];
  for (const { added, removed, count } of diffArrays(before, after, { comparator: (a, b) => a.word === b.word })) {
    if ((added || removed) && !isOpen) runs.push({ from, to, removed: [], added: [] });
    isOpen = added || removed;
    if (removed) runs.at(-1)?.removed.push(...before.slice(from, from + count));
    if (added) runs.at(-1)?.added.push(...after.slice(to, to + count));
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
  return [...new Set(tokens.filter(({ word }) => !/^[)\]},]$/.test(word)).map(({ line }) => line))].map((line) => {
    const here = tokens.filter((token) => token.line === line);
    const undo = { path, start, end: end + 1, text: "" };
    const [from = start, to = end] = [here[0]?.start, here.at(-1)?.end];
    return { line, start: from, end: to, text: wordsOf(here), old: "", written: head.text.slice(from, to), undo };
  });
}

export function rowHunks(path: string, base: Version, head: Version): RowHunk[] {
  const keyOf = ({ text }: Version, { start, tokens }: Row): string =>
    text.slice(start, tokens[0]?.start ?? start) + wordsOf(tokens).replaceAll("\n", " ");
  const [before = "", after = ""] = [base, head].map((side) =>
    side.rows.map((row) => `${keyOf(side, row)}\n`).join(""),
  );
  const hunks = hunksBetween(base.text && before, after).map(({ baseStart, baseCount, headStart, headCount }) => ({
    olds: base.rows.slice(baseStart - 1, baseStart - 1 + baseCount),
    rows: head.rows.slice(headStart - 1, headStart - 1 + headCount),
    next: head.rows[headStart - 1 + headCount] ?? {
      line: (head.rows.at(-1)?.endLine ?? 0) + 1,
      start: head.text.length,
    },
  }));
  const gone = new Map(hunks.flatMap(({ olds }) => olds.map((old) => [keyOf(base, old), old])));
  const linesOf = (olds: Row[]): string => olds.map(({ start, end }) => `${base.text.slice(start, end)}\n`).join("");
  return hunks.map(({ olds, rows, next }) => {
    const pairs = pairing(olds, rows);
    const kept = new Set(pairs.values());
    return {
      undo: { path, start: (rows[0] ?? next).start, end: next.start, text: linesOf(olds) },
      written: rows.map((row) => {
        // A row that only moved is its own old form.
        const old = pairs.get(row) ?? gone.get(keyOf(head, row));
        return { row, old, pieces: old ? piecesOf(path, base, head, old, row) : wholeLines(path, head, row) };
      }),
      removed: olds
        .filter((old) => !kept.has(old))
        .map((old) => {
          const { line, start } = rows.find((row) => (pairs.get(row)?.line ?? 0) > old.line) ?? next;
          return { old, line, undo: { path, start, end: start, text: linesOf([old]) } };
        }),
    };
  });
}
