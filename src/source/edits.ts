import type { Edit } from "../finding/finding.ts";
import { isNotebookPath } from "./file-kinds.ts";
import { editNotebook } from "./notebook/edit-cells.ts";
import { byteOrderMarkLength, decode, encode, encodingOf } from "./text.ts";

/** Replaces a range of a file's decoded text. Offsets are JavaScript string indices, as the parser gives them. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Applies splices that do not overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  return splices
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, splice) => result.slice(0, splice.start) + splice.text + result.slice(splice.end), text);
}

/** Applies one file's edits, which must not overlap, and keeps every byte of the other lines. */
export function applyEdits(bytes: Buffer, edits: readonly Edit[]): Buffer {
  if (edits.some(({ path }) => isNotebookPath(path))) return editNotebook(bytes, edits);
  const encoding = encodingOf(bytes);
  if (!encoding.startsWith("utf16")) return editLines(bytes, edits, encoding);
  // In UTF-16, the byte of a line break can be half of another character.
  return encode(editLines(Buffer.from(decode(bytes, encoding)), edits, "utf8").toString(), encoding);
}

function editLines(bytes: Buffer, edits: readonly Edit[], encoding: string): Buffer {
  const mark = byteOrderMarkLength(bytes);
  // Latin-1 maps bytes to characters one to one, so untouched lines come back as they were.
  const lines: string[] = bytes.toString("latin1", mark).match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
  const endingOf = (line: string | undefined): string => /[\r\n]*$/.exec(line ?? "")?.[0] ?? "";
  const usualEnding = endingOf(lines[0]) || "\n";
  for (const edit of edits.toSorted((a, b) => b.line - a.line)) {
    const lastEnding = endingOf(lines[edit.endLine - 1]);
    const replacement = edit.after.map((line, index) => {
      const ending = index === edit.after.length - 1 && line !== "" ? lastEnding : lastEnding || usualEnding;
      return encode(line, encoding).toString("latin1") + ending;
    });
    lines.splice(edit.line - 1, edit.endLine - edit.line + 1, ...replacement);
  }
  return Buffer.concat([bytes.subarray(0, mark), Buffer.from(lines.join(""), "latin1")]);
}
