import { readFile, realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import type { Tree } from "../change/tree.ts";
import type { Edit, Finding } from "../finding/finding.ts";
import { placeOfEdit } from "../finding/places.ts";
import { applyEdits } from "../source/edits.ts";
import { hunksBetween, lineInBase, splitLines } from "../source/hunks.ts";
import { hasSameCode, sourceText } from "../source/source-text.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { messageOf, UserError } from "../support/errors.ts";

export interface FixOutcome {
  finding: Finding;
  /** Why the patch was left out; nothing if it was applied. */
  refusal?: string;
}

interface SavedFile {
  bytes: Buffer;
  /** The edit as it applies to the file on disk, whose lines may have moved; nothing if they were edited. */
  place(edit: Edit): Edit | undefined;
  accepted: Edit[];
}

function sameLines(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}

async function readSaved(realPath: string, path: string, head: Tree): Promise<SavedFile> {
  const bytes = await readFile(realPath);
  const saved = sourceText(path, bytes) ?? "";
  const lines = splitLines(saved);
  const unstaged = hunksBetween(saved, (await head.text(path)) ?? "");
  function place(edit: Edit): Edit | undefined {
    const line = lineInBase(unstaged, edit.line);
    const endLine = lineInBase(unstaged, edit.endLine);
    if (!line || !endLine || !sameLines(lines.slice(line - 1, endLine), edit.before)) return undefined;
    const moved = { ...edit, line, endLine };
    // A file's encoding, or a notebook's layout, may be unable to hold the new lines.
    const wanted = lines.toSpliced(line - 1, edit.before.length, ...edit.after).join("\n");
    return hasSameCode(sourceText(path, applyEdits(bytes, [moved])) ?? "", wanted) ? moved : undefined;
  }
  return { bytes, place, accepted: [] };
}

/** Writes the findings' patches to the work tree, each whole or not at all. The index and unstaged edits are kept. */
export async function applyFixes(root: string, head: Tree, findings: readonly Finding[]): Promise<FixOutcome[]> {
  const realRoot = await realpath(root);
  const files = new Map<string, SavedFile>();

  async function accept(edits: readonly Edit[]): Promise<string | undefined> {
    const placed: [SavedFile, Edit][] = [];
    for (const edit of edits) {
      const realPath = await realpath(join(root, edit.path)).catch(() => undefined);
      if (!realPath?.startsWith(realRoot + sep)) return `${edit.path} is not in the work tree`;
      const file = files.get(realPath) ?? (await readSaved(realPath, edit.path, head));
      files.set(realPath, file);
      const moved = file.place(edit);
      if (!moved) return `${placeOfEdit(edit)} differs in the work tree, or cannot hold the new text`;
      const other = file.accepted.find(({ line, endLine }) => line <= moved.endLine && moved.line <= endLine);
      if (!other) placed.push([file, moved]);
      else if (other.line !== moved.line || other.endLine !== moved.endLine || !sameLines(other.after, moved.after)) {
        return `another patch edits ${placeOfEdit(edit)}; stage that one and run again`;
      }
    }
    for (const [file, edit] of placed) file.accepted.push(edit);
    return undefined;
  }

  try {
    const outcomes: FixOutcome[] = [];
    for (const finding of findings) {
      if (finding.fix) outcomes.push({ finding, refusal: await accept(finding.fix.edits) });
    }
    const edited = [...files].filter(([, { accepted }]) => accepted.length > 0);
    await writeAtomically(new Map(edited.map(([path, { bytes, accepted }]) => [path, applyEdits(bytes, accepted)])));
    return outcomes;
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UserError(`--fix could not write the patches: ${messageOf(error)}`);
  }
}
