import { isDeepStrictEqual } from "node:util";
import type { Edit, Finding } from "../finding/finding.ts";
import { hasHiddenCharacters } from "./render/markdown.ts";

export const MAX_PATCH_CHARACTERS = 12_000;

/** The finding's patch, if a comment can show all of it exactly as it is. Otherwise none of it is offered. */
export function showableEdits(finding: Finding): Edit[] | undefined {
  const edits = finding.fix?.edits ?? [];
  const fits = edits.length > 0 && JSON.stringify(edits).length <= MAX_PATCH_CHARACTERS;
  return fits && !edits.some((edit) => [edit.path, ...edit.after].some(hasHiddenCharacters)) ? edits : undefined;
}

export function overlap(a: Edit, b: Edit): boolean {
  return a.path === b.path && a.line <= b.endLine && b.line <= a.endLine;
}

/** Whole patches, taken in order. One that collides with an earlier one waits for the next review. */
export function combinedEdits(findings: readonly Finding[]): Edit[] {
  const taken: Edit[] = [];
  for (const finding of findings) {
    const fresh = (showableEdits(finding) ?? []).filter((edit) => !taken.some((had) => isDeepStrictEqual(had, edit)));
    if (!fresh.some((edit) => taken.some((had) => overlap(had, edit)))) taken.push(...fresh);
  }
  return taken;
}
