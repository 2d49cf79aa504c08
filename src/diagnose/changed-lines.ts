import type { Change } from "../change/change.ts";
import type { FileSplice } from "../python/edits.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { type Piece, type RowHunk, rowHunks } from "../python/row-diff.ts";
import { type Row, rowsOf, wordsOf } from "../python/rows.ts";
import { partsOnLine } from "../python/statements.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { firstIndex, groupBy } from "../support/collections.ts";
import type { Deadline } from "../support/deadline.ts";
import { cutOffBy, flatMapInTurns } from "../support/turns.ts";
import type { Site, Span } from "../trace/protocol.ts";
import type { Patch } from "../trace/snapshots.ts";

/** A line that the change wrote. `text` and `old` are the words of its whole row; a new row has no `old`. */
export interface ChangedLine extends Site {
  text: string;
  old?: string;
  pieces: Piece[];
  row: Row;
  /** The first of its statement's nodes, in a Python file. */
  statement?: PlainNode;
  hunk: RowHunk;
}

/** A row of base with no counterpart; `line` is the one of head that now follows. */
export interface RemovedLine extends Site {
  old: string;
  undo: FileSplice;
  hunk: RowHunk;
}

const HAS_NO_CODE = /^((else|try|finally):|\w?"[\s\S]*"|)$/;

async function changesIn(path: string, basePath: string, old: string, text: string) {
  const parse = async (at: string, source: string, similar?: PlainNode) => {
    const module = isPythonPath(path) ? await parsePlain(at, source, similar) : undefined;
    return { text: source, module, rows: await rowsOf(source, module) };
  };
  const head = await parse(path, text);
  const hunks = await rowHunks(path, await parse(basePath, old, head.module), head);
  const written = hunks.flatMap((hunk) => hunk.written.map((each) => [hunk, each] as const));
  const lines = await flatMapInTurns(written, ([hunk, { row, old: was, pieces }]) => {
    const [text, old] = [wordsOf(row.tokens), was && wordsOf(was.tokens)];
    if (HAS_NO_CODE.test(text)) return [];
    const statement = head.module && partsOnLine(head.module, row.line)[0];
    const byLine = pieces.length > 0 ? groupBy(pieces, ({ line }) => line) : new Map([[row.line, []]]);
    return [...byLine].map(([line, pieces]): ChangedLine => ({ path, row, hunk, text, old, statement, line, pieces }));
  });
  const removed = hunks.flatMap((hunk) =>
    hunk.removed.map(({ old, line, undo }): RemovedLine => ({ line, undo, path, hunk, old: wordsOf(old.tokens) })),
  );
  return { path, text, lines, removed: removed.filter(({ old }) => !HAS_NO_CODE.test(old)) };
}

type FileChanges = Awaited<ReturnType<typeof changesIn>>;

export function offsetIn(text: string, line: number, column = 0): number {
  return text.split("\n", line - 1).reduce((sum, each) => sum + each.length + 1, column);
}

/** What a change did, token by token, however its statements are laid out. */
export class ChangedLines {
  readonly lines: ChangedLine[];
  readonly removed: RemovedLine[];

  private constructor(
    private readonly change: Change,
    private readonly files: ReadonlyMap<string, FileChanges>,
    private readonly deadline: Deadline | undefined,
  ) {
    this.lines = [...files.values()].flatMap(({ lines }) => lines);
    this.removed = [...files.values()].flatMap(({ removed }) => removed);
  }

  /** This and `with` throw `OutOfTime` if they are still at work when the deadline passes. */
  static async of(change: Change, deadline?: Deadline): Promise<ChangedLines> {
    const edited = change.everything ? [] : change.files.filter(({ hunks }) => hunks.length > 0);
    const texts = new Map<string, string>();
    for (const { path } of edited) texts.set(path, (await change.head.text(path)) ?? "");
    return new ChangedLines(change, new Map(), deadline).with(texts);
  }

  /** A patch's edits count as part of the change. */
  async with(patch: Patch): Promise<ChangedLines> {
    const { base, head, files, everything } = this.change;
    const all = new Map(this.files);
    const changed = new Map(everything ? [] : files.map((file) => [file.path, file]));
    for (const [path, text] of patch) {
      const file = changed.get(path);
      const old = await (file ? file.basePath && base.text(file.basePath) : head.text(path));
      all.set(path, await cutOffBy(this.deadline, () => changesIn(path, file?.basePath ?? path, old ?? "", text)));
    }
    return new ChangedLines(this.change, all, this.deadline);
  }

  /** The line itself if it changed, or else the first changed one of its row. */
  at(site: Site | null | undefined): ChangedLine | undefined {
    if (!site) return undefined;
    const { lines = [] } = this.files.get(site.path) ?? {};
    const [exact, first] = [
      lines[firstIndex(lines, ({ line }) => line >= site.line)],
      lines[firstIndex(lines, ({ row }) => row.endLine >= site.line)],
    ];
    return exact?.line === site.line ? exact : first && first.row.line <= site.line ? first : undefined;
  }

  /** The changed lines with a changed token inside the place, each with those tokens. */
  within(place: Span | PlainNode | FileSplice | undefined): { line: ChangedLine; pieces: Piece[] }[] {
    const file = place && this.files.get(place.path);
    if (!place || !file) return [];
    const [from, to] =
      "start" in place
        ? [place.start, place.end]
        : [offsetIn(file.text, place.line, place.column), offsetIn(file.text, place.endLine, place.endColumn)];
    const overlaps = ({ start, end }: Piece): boolean =>
      start === end ? from <= start && end <= to : start < to && from < end;
    const { lines } = file;
    return lines
      .slice(
        firstIndex(lines, ({ row }) => row.end >= from),
        firstIndex(lines, ({ row }) => row.start > to),
      )
      .map((line) => ({ line, pieces: line.pieces.filter(overlaps) }))
      .filter(({ pieces }) => pieces.length);
  }

  /** Whether the change wrote or took out such words inside the place. */
  wrote(place: Span | PlainNode | undefined, words = /./): boolean {
    return this.within(place).some(({ pieces }) => pieces.some(({ text, old }) => words.test(text) || words.test(old)));
  }

  /** Whether it did so in a row that was there before. */
  rewrote(place: Span | PlainNode | undefined, words = /./): boolean {
    return this.within(place).some(({ line }) => line.old !== undefined) && this.wrote(place, words);
  }

  /** Whether the change turned one number into the other somewhere. Layers, strides and groups are 1 by default. */
  turned(from: number, to: number): boolean {
    const overridesDefault = new RegExp(`\\b(num_layers|strides?|groups)=${to}\\b`);
    const turns = ({ old, text }: Piece): boolean =>
      old === "" ? from === 1 && overridesDefault.test(text) : old === String(from) && text === String(to);
    return this.lines.some(({ old, pieces }) => old !== undefined && pieces.some(turns));
  }
}
