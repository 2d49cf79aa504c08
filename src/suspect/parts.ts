/** Splits a change into pieces that a request can hold, and that are remembered one by one. */
import type { Change, FileChange } from "../change/change.ts";
import type { ChangedLines } from "../diagnose/changed-lines.ts";
import { between, Excerpts, linesIn, MOST_REMOVED_LINES, sizeOf } from "../llm/excerpts.ts";
import { isModelConfig, linesOf } from "../select/affected.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { splitLines } from "../source/hunks.ts";

const LONGEST_FUNCTION = 160;
const NEIGHBOURS = 8;
const REMOVED_LINE = 50;

/** Changed lines of one file, with the functions around them. */
export interface Piece {
  path: string;
  lines: number[];
  size: number;
}

async function linesAround(change: Change, { path, hunks }: FileChange): Promise<number[]> {
  const excerpts = new Excerpts(change, 0);
  const [lines, functions] = [new Set<number>(), new Set<unknown>()];
  for (const line of linesOf(hunks)) {
    const { method } = await excerpts.definitionsAround(path, line);
    if (method && functions.has(method)) continue;
    const isShort = method && method.endLine - method.line < LONGEST_FUNCTION;
    if (isShort) functions.add(method);
    const header = method ? between(method.line, method.child("parameters")?.endLine ?? method.line) : [];
    for (const each of isShort ? linesIn(method) : [...header, ...between(line - NEIGHBOURS, line + NEIGHBOURS)])
      lines.add(each);
  }
  return [...lines].filter((line) => line >= 1).sort((a, b) => a - b);
}

async function piecesOf(change: Change, file: FileChange, largest: number): Promise<Piece[]> {
  const text = splitLines((await change.head.text(file.path)) ?? "");
  const removed = new Map(file.hunks.map((hunk) => [hunk.headStart, Math.min(hunk.baseCount, MOST_REMOVED_LINES)]));
  const pieces: Piece[] = [];
  for (const line of await linesAround(change, file)) {
    const size = sizeOf(text[line - 1]) + (removed.get(line) ?? 0) * REMOVED_LINE;
    if ((pieces.at(-1)?.size ?? Infinity) + size > largest) pieces.push({ path: file.path, lines: [], size: 0 });
    const piece = pieces.at(-1) as Piece;
    piece.lines.push(line);
    piece.size += size;
  }
  return pieces;
}

/** Code comes before configuration. Tests are only ever context, and a change of comments or layout is none. */
export async function piecesIn(change: Change, changes: ChangedLines, largest: number): Promise<Piece[]> {
  const edited = new Set([...changes.lines, ...changes.removed].map(({ path }) => path));
  const files = change.files.filter(
    ({ path, status }) => edited.has(path) && status !== "deleted" && !isTestFile(path),
  );
  const ordered = [
    ...files.filter(({ path }) => path.endsWith(".py")),
    ...files.filter(({ path }) => isModelConfig(path)),
  ];
  const pieces: Piece[] = [];
  for (const file of ordered) pieces.push(...(await piecesOf(change, file, largest)));
  return pieces;
}

/** Each part is one request. */
export function partsOf(pieces: readonly Piece[], largest: number): Piece[][] {
  const parts: Piece[][] = [];
  let room = 0;
  for (const piece of pieces) {
    if (piece.size > room) {
      parts.push([]);
      room = largest;
    }
    parts.at(-1)?.push(piece);
    room -= piece.size;
  }
  return parts;
}
