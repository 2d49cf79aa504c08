import type { Edit } from "../finding/finding.ts";
import { firstIndex } from "../support/collections.ts";
import { type Match, matchLines } from "./line-matches.ts";

/**
 * A run of differing lines, with no context. Lines count from 1.
 * Where a count is 0, the start is the line before which the other side's lines would stand.
 */
export interface Hunk {
  baseStart: number;
  baseCount: number;
  headStart: number;
  headCount: number;
}

export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** The lines between the common ends, if no line was added or removed. Most patches are such, and need no search. */
function differingLines(before: string[], after: string[]): [first: number, before: string[], after: string[]] {
  if (before.length !== after.length) return [1, before, after];
  const differs = (line: string, index: number): boolean => line !== after[index];
  const [start, end] = [Math.max(before.findIndex(differs), 0), before.findLastIndex(differs) + 1];
  return [start + 1, before.slice(start, end), after.slice(start, end)];
}

export function hunksBetween(before: string, after: string): Hunk[] {
  const [first, beforeLines, afterLines] = differingLines(splitLines(before), splitLines(after));
  const end: Match = [beforeLines.length, afterLines.length];
  const hunks: Hunk[] = [];
  let [baseStart, headStart] = [first, first];
  for (const [baseIndex, headIndex] of [...matchLines(beforeLines, afterLines), end]) {
    const [baseCount, headCount] = [baseIndex + first - baseStart, headIndex + first - headStart];
    if (baseCount + headCount > 0) hunks.push({ baseStart, baseCount, headStart, headCount });
    [baseStart, headStart] = [baseIndex + first + 1, headIndex + first + 1];
  }
  return hunks;
}

/** The edits that turn one text into the other. An insertion takes in a neighbouring line, so it has an anchor. */
export function editsBetween(path: string, before: string, after: string): Edit[] {
  const beforeLines = splitLines(before);
  const afterLines = splitLines(after);
  const edits: Edit[] = [];
  for (const { baseStart, baseCount, headStart, headCount } of hunksBetween(before, after)) {
    const up = baseCount === 0 && baseStart > 1 ? 1 : 0;
    const down = baseCount === 0 && baseStart === 1 ? 1 : 0;
    const line = baseStart - up;
    const endLine = baseStart + baseCount - 1 + down;
    const added = afterLines.slice(headStart - 1 - up, headStart - 1 + headCount + down);
    const previous = edits.at(-1);
    // Insertions on both sides of the first line take in the same neighbour.
    if (previous?.endLine === line) previous.after.push(...added.slice(1));
    else edits.push({ path, line, endLine, before: beforeLines.slice(line - 1, endLine), after: added });
  }
  return edits;
}

/** The same hunks, read from head to base. */
export function reversed(hunks: readonly Hunk[]): Hunk[] {
  return hunks.map((hunk) => ({
    baseStart: hunk.headStart,
    baseCount: hunk.headCount,
    headStart: hunk.baseStart,
    headCount: hunk.baseCount,
  }));
}

/** Where a line of head stood in base, or nothing if the change wrote it. */
export function lineInBase(hunks: readonly Hunk[], headLine: number): number | undefined {
  const hunk = hunks[firstIndex(hunks, ({ headStart }) => headStart > headLine) - 1];
  if (!hunk) return headLine;
  const past = headLine - hunk.headStart - hunk.headCount;
  return past < 0 ? undefined : hunk.baseStart + hunk.baseCount + past;
}

/** The hunks that wrote one of these lines of head, or removed something before, between or right after them. */
export function hunksAround(hunks: readonly Hunk[], line: number, endLine: number): Hunk[] {
  return hunks.slice(
    firstIndex(hunks, ({ headStart, headCount }) => headStart + Math.max(headCount, 1) > line),
    firstIndex(hunks, ({ headStart, headCount }) => headStart - Number(headCount === 0) > endLine),
  );
}
