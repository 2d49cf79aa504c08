/** Where GitHub allows a comment, and whether a suggestion there can hold a whole patch. */
import type { Edit, Finding } from "../../finding/finding.ts";
import { isNotebookPath } from "../../source/file-kinds.ts";
import { MAX_PATCH_CHARACTERS, showableEdits } from "../patches.ts";
import type { ChangedFile } from "../pull-request.ts";
import { hasHiddenCharacters } from "../render/markdown.ts";

/** A longer suggestion hides the line that matters among those that it only repeats. */
const MAX_STRETCH = 12;

export interface Anchor {
  path: string;
  line: number;
  endLine: number;
}

/** The head side of one of GitHub's hunks, context included. */
interface ShownLines {
  start: number;
  lines: string[];
}

export type Diff = ReadonlyMap<string, ShownLines[]>;

function parsePatch(patch: string): ShownLines[] {
  const hunks: ShownLines[] = [];
  for (const line of patch.split("\n")) {
    const start = /^@@ -\d+(?:,\d+)? \+(\d+)/.exec(line)?.[1];
    if (start) hunks.push({ start: Number(start), lines: [] });
    else if (/^[ +]/.test(line)) hunks.at(-1)?.lines.push(line.slice(1).replace(/^\ufeff|\r$/g, ""));
  }
  return hunks;
}

export function diffOf(files: readonly ChangedFile[]): Diff {
  return new Map(files.map((file) => [file.filename, parsePatch(file.patch ?? "")]));
}

/** The text of these lines, if one hunk shows them all. */
function linesAt(diff: Diff, { path, line, endLine }: Anchor): string[] | undefined {
  const hunk = diff.get(path)?.find(({ start, lines }) => start <= line && endLine < start + lines.length);
  return hunk?.lines.slice(line - hunk.start, endLine - hunk.start + 1);
}

function spanOf(path: string, places: readonly Anchor[]): Anchor {
  return { path, line: Math.min(...places.map((p) => p.line)), endLine: Math.max(...places.map((p) => p.endLine)) };
}

function applyTo(lines: string[], anchor: Anchor, edits: readonly Edit[]): string[] | undefined {
  const result = [...lines];
  for (const edit of edits.toSorted((a, b) => b.line - a.line)) {
    if (edit.path !== anchor.path || edit.line < anchor.line || edit.endLine > anchor.endLine) return undefined;
    const replaced = result.splice(edit.line - anchor.line, edit.before.length, ...edit.after);
    if (replaced.join("\n") !== edit.before.join("\n")) return undefined;
  }
  return result;
}

/** What a suggestion on these lines must say to be the whole patch; nothing if no suggestion there can be. */
export function suggestionAt(diff: Diff, anchor: Anchor, finding: Finding): string[] | undefined {
  // A notebook's patch is Python, and the lines that GitHub shows are JSON.
  const edits = isNotebookPath(anchor.path) ? undefined : showableEdits(finding);
  const lines = linesAt(diff, anchor);
  const result = edits && lines && applyTo(lines, anchor, edits);
  // It repeats the lines between the edits, which could be more than a comment holds.
  if (!result || result.join("\n").length > MAX_PATCH_CHARACTERS) return undefined;
  // GitHub saves a suggestion as UTF-8, which would damage a line that it could not read as that.
  return result.some((line) => line.includes("\ufffd") || hasHiddenCharacters(line)) ? undefined : result;
}

/** The cause stretched over its patch; else the patch; else the cause alone; else the line that fails. */
export function anchorOf(diff: Diff, finding: Finding): Anchor | undefined {
  const { cause, symptom } = finding;
  const edits = showableEdits(finding) ?? [];
  const candidates: Anchor[] = [];
  if (edits[0]) {
    const stretched = spanOf(cause.path, [cause, ...edits]);
    if (stretched.endLine - stretched.line < MAX_STRETCH) candidates.push(stretched);
    candidates.push(spanOf(edits[0].path, edits));
  }
  const suggesting = candidates.find((anchor) => suggestionAt(diff, anchor, finding));
  if (suggesting) return suggesting;
  return [cause, ...(symptom ? [symptom] : [])]
    .flatMap(({ path, line, endLine }) => [
      { path, line, endLine },
      { path, line, endLine: line },
      { path, line: endLine, endLine },
    ])
    .find((anchor) => linesAt(diff, anchor));
}
