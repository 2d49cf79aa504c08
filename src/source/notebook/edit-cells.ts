import type { Edit } from "../../finding/finding.ts";
import { hunksBetween } from "../hunks.ts";
import { type CodeCell, type CodeLine, codeCells } from "./cells.ts";

/** What stands where a line stood: new lines of Python, and the line itself if it stays. */
type Rewrites = Map<CodeLine, (string | CodeLine)[]>;

function planEdit(rewrites: Rewrites, lines: readonly CodeLine[], { line, before, after }: Edit): void {
  const current = (code: CodeLine) => rewrites.get(code) ?? [code];
  const asText = (texts: readonly string[]): string => texts.map((text) => `${text}\n`).join("");
  for (const { baseStart, baseCount, headStart, headCount } of hunksBetween(asText(before), asText(after))) {
    const first = line + baseStart - 1;
    const added = after.slice(headStart - 1, headStart - 1 + headCount);
    const replaced = lines.filter(({ viewLine }) => first <= viewLine && viewLine < first + baseCount);
    for (const [index, code] of replaced.entries()) {
      const written = added.slice(index, index === replaced.length - 1 ? undefined : index + 1);
      rewrites.set(
        code,
        current(code).flatMap((part) => (part === code ? written : [part])),
      );
    }
    if (replaced.length > 0) continue;
    const previous = lines.findLast(({ viewLine }) => viewLine < first);
    const next = lines.find(({ viewLine }) => viewLine >= first);
    // Between two cells, the new lines join the one that the edit is anchored in.
    const joinsPrevious = previous && (!next || (baseStart > 1 && previous.viewLine === first - 1));
    if (joinsPrevious) rewrites.set(previous, [...current(previous), ...added]);
    else if (next) rewrites.set(next, [...added, ...current(next)]);
  }
}

function rewrittenCell(bytes: Buffer, { lines, separator }: CodeCell, rewrites: Rewrites): Buffer[] {
  const pieces: Buffer[] = [];
  let gap: Buffer | undefined;
  for (const [index, line] of lines.entries()) {
    for (const [position, part] of (rewrites.get(line) ?? [line]).entries()) {
      if (gap) pieces.push(position === 0 ? gap : Buffer.from(separator));
      pieces.push(
        typeof part === "string"
          ? Buffer.from(JSON.stringify(part).slice(1, -1))
          : bytes.subarray(part.start, part.end),
      );
      gap = bytes.subarray(line.end, lines[index + 1]?.start ?? line.end);
    }
  }
  return pieces;
}

/** Applies edits of the Python view to the JSON. Outputs, metadata and all other lines keep their bytes. */
export function editNotebook(bytes: Buffer, edits: readonly Edit[]): Buffer {
  const cells = codeCells(bytes) ?? [];
  const lines = cells.flatMap((cell) => cell.lines);
  const rewrites: Rewrites = new Map();
  for (const edit of edits.toSorted((a, b) => a.line - b.line)) planEdit(rewrites, lines, edit);
  const pieces: Buffer[] = [];
  let copied = 0;
  for (const cell of cells) {
    pieces.push(bytes.subarray(copied, cell.lines[0]?.start), ...rewrittenCell(bytes, cell, rewrites));
    copied = cell.lines.at(-1)?.end ?? copied;
  }
  return Buffer.concat([...pieces, bytes.subarray(copied)]);
}
