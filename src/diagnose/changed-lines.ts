import { diffArrays } from "diff";
import type { Change } from "../change/change.ts";
import { type Hunk, hunksBetween, splitLines } from "../source/hunks.ts";
import type { Site, Span } from "../trace/protocol.ts";
import type { Patch } from "../trace/snapshots.ts";

/** A run of tokens that differs from the line's old form. */
export interface Piece {
  column: number;
  endColumn: number;
  text: string;
  old: string;
}

export interface ChangedLine extends Site {
  text: string;
  /** The line that it replaces; a new line has none. */
  old?: string;
  pieces: Piece[];
  hunk: Hunk;
}

/** A line of base with no counterpart; `line` is the one of head that now follows. */
export interface RemovedLine extends Site {
  old: string;
  hunk: Hunk;
}

const HAS_CODE = /^\s*(?!(else|try|finally):|""")[^\s#]/;
const LARGEST_PAIRING = 40_000;
const tokensOf = (line: string): string[] => line.match(/\d+\.\d*|\w+|\s+|\/\/|./g) ?? [];

function likeness(a: string, b: string): number {
  const [left, right] = [a, b].map((line): string[] => line.replace(/#.*/, "").match(/\w+/g) ?? []) as [
    string[],
    string[],
  ];
  const shared = diffArrays(left, right).reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.count), 0);
  const target = (line: string): string | undefined => /^\s*([^=(]+)[=:]/.exec(line)?.[1]?.trim();
  const sameTarget = target(a) === target(b) ? 0.2 : -0.2;
  return (2 * shared) / (left.length + right.length || 1) + sameTarget;
}

function piecesOf(old: string, text: string): Piece[] {
  const pieces: Piece[] = [];
  let column = 0;
  let open: Piece | undefined;
  for (const part of diffArrays(tokensOf(old), tokensOf(text))) {
    const value = part.value.join("");
    if (part.added || part.removed) {
      if (!open) {
        open = { column, endColumn: column, text: "", old: "" };
        pieces.push(open);
      }
      open[part.added ? "text" : "old"] += value;
      open.endColumn = open.column + open.text.length;
    } else {
      open = undefined;
    }
    if (!part.removed) column += value.length;
  }
  return pieces.filter((piece) => piece.text.trim() !== piece.old.trim());
}

/** Pairs each new line of a hunk with the old one most like it. */
function pairing(before: readonly string[], after: readonly string[]): Map<number, number> {
  const pairs = new Map<number, number>();
  if (before.length * after.length > LARGEST_PAIRING) return pairs;
  const scored = after.flatMap((text, to) =>
    before.map((old, from) => ({ from, to, score: likeness(old, text) - Math.abs(from - to) / 1000 })),
  );
  const taken = new Set<number>();
  for (const { from, to, score } of scored.sort((a, b) => b.score - a.score)) {
    if (score < 0.55 || pairs.has(to) || taken.has(from)) continue;
    pairs.set(to, from);
    taken.add(from);
  }
  return pairs;
}

/** What a change did, token by token: a line that gained `bias=False` did not change its sizes. */
export class ChangedLines {
  readonly lines: ChangedLine[] = [];
  readonly removed: RemovedLine[] = [];

  /** With a patch, its edits count as part of the change. */
  static async of(change: Change, patch: Patch = new Map()): Promise<ChangedLines> {
    const found = new ChangedLines();
    const files = new Map((change.everything ? [] : change.files).map((file) => [file.path, file]));
    for (const path of new Set([...files.keys(), ...patch.keys()])) {
      const file = files.get(path);
      const old = await (file ? file.basePath && change.base.text(file.basePath) : change.head.text(path));
      const text = patch.get(path) ?? (file?.hunks.length ? await change.head.text(path) : undefined);
      if (text === undefined) continue;
      const hunks = file && !patch.has(path) ? file.hunks : hunksBetween(old ?? "", text);
      found.addFile(path, splitLines(old ?? ""), splitLines(text), hunks);
    }
    return found;
  }

  private addFile(path: string, before: string[], after: string[], hunks: readonly Hunk[]): void {
    const gone = new Set(
      hunks.flatMap(({ baseStart, baseCount }) => before.slice(baseStart - 1, baseStart - 1 + baseCount)),
    );
    for (const hunk of hunks) {
      const olds = before.slice(hunk.baseStart - 1, hunk.baseStart - 1 + hunk.baseCount);
      const news = after.slice(hunk.headStart - 1, hunk.headStart - 1 + hunk.headCount);
      const pairs = pairing(olds, news);
      for (const [index, text] of news.entries()) {
        // A line that only moved is its own old form.
        const old = olds[pairs.get(index) ?? -1] ?? (gone.has(text) ? text : undefined);
        const pieces = old === undefined ? [{ column: 0, endColumn: text.length, text, old: "" }] : piecesOf(old, text);
        if (HAS_CODE.test(text)) this.lines.push({ path, line: hunk.headStart + index, text, old, pieces, hunk });
      }
      const kept = new Map([...pairs].map(([to, from]) => [from, to]));
      for (const [index, old] of olds.entries()) {
        if (kept.has(index) || !HAS_CODE.test(old)) continue;
        const next = [...kept].filter(([from]) => from > index).map(([, to]) => to);
        this.removed.push({ path, line: hunk.headStart + Math.min(...next, news.length), old, hunk });
      }
    }
  }

  at({ path, line }: Site): ChangedLine | undefined {
    return this.lines.find((each) => each.path === path && each.line === line);
  }

  /** Whether the line is in a top-level class or function that the change brought. */
  isInNewDefinition(site: Site): boolean {
    const hunk = this.at(site)?.hunk;
    const opening = this.lines.findLast(
      (each) => each.hunk === hunk && each.line <= site.line && /^\w/.test(each.text),
    );
    return opening?.old === undefined && /^(class|def) /.test(opening?.text ?? "");
  }

  /** The changed lines with a changed token inside the place, each with those tokens. */
  within(place: Site | Span): { line: ChangedLine; pieces: Piece[] }[] {
    const { column, endLine, endColumn } =
      "column" in place ? place : { column: 0, endLine: place.line, endColumn: Infinity };
    return this.lines
      .filter(({ path, line }) => path === place.path && place.line <= line && line <= endLine)
      .map((line) => {
        const [from, to] = [line.line === place.line ? column : 0, line.line === endLine ? endColumn : Infinity];
        const overlaps = (piece: Piece): boolean =>
          piece.text === "" ? from <= piece.column && piece.column <= to : piece.column < to && from < piece.endColumn;
        return { line, pieces: line.pieces.filter(overlaps) };
      })
      .filter(({ pieces }) => pieces.length > 0);
  }

  /** Whether the change turned one number into the other somewhere. Layers, strides and groups are 1 by default. */
  turned(from: number, to: number): boolean {
    const overridesDefault = new RegExp(`\\b(num_layers|strides?|groups)=${to}\\b`);
    const turns = ({ old, text }: Piece): boolean =>
      old === "" ? from === 1 && overridesDefault.test(text) : old === String(from) && text === String(to);
    return this.lines.some(({ old, pieces }) => old !== undefined && pieces.some(turns));
  }
}
