import { findNodeAtLocation, type Node, type ParseError, parseTree } from "jsonc-parser";
import { byteOrderMarkLength } from "../text.ts";
import { isCode, withoutMagics } from "./magics.ts";

export interface CodeLine {
  /** The line as plain Python. */
  text: string;
  /** The bytes that spell it inside a JSON string, without its line break. */
  start: number;
  end: number;
  fileLine: number;
  /** Its line in the Python view. That is `fileLine`, unless the file has several lines of code on one line. */
  viewLine: number;
}

export interface CodeCell {
  /** Among all cells, from 1. */
  index: number;
  lines: CodeLine[];
  /** The JSON that ends one line of this cell and starts the next. */
  separator: string;
  /** IPython takes a cell that is indented throughout; the view opens a block on the line before it. */
  isIndented: boolean;
}

interface Segment {
  text: string;
  start: number;
  end: number;
}

const ESCAPE = /(\\r\\n|\\[nr]|\\u000[ad])|\\./gi;

/** `json` has one character for each byte of the file, so its offsets are byte offsets. */
function sourceLines(json: string, strings: readonly Node[]): Segment[] {
  const lines: Segment[] = [];
  let open: Segment | undefined;
  const extend = (start: number, end: number): Segment => {
    const text = JSON.parse(`"${Buffer.from(json.slice(start, end), "latin1").toString()}"`);
    return { text: (open?.text ?? "") + text, start: open?.start ?? start, end };
  };
  for (const { offset, length } of strings) {
    let start = offset + 1;
    for (const match of json.slice(offset, offset + length).matchAll(ESCAPE)) {
      if (!match[1]) continue;
      lines.push(extend(start, offset + match.index));
      open = undefined;
      start = offset + match.index + match[0].length;
    }
    if (start < offset + length - 1) open = extend(start, offset + length - 1);
  }
  return open ? [...lines, open] : lines;
}

function separatorIn(json: string, source: Node): string {
  const first = source.children?.[0];
  return first ? `\\n",${json.slice(source.offset + 1, first.offset)}"` : "\\n";
}

/** The line of each offset, for offsets that only grow. */
function lineCounter(json: string): (offset: number) => number {
  const breaks = /\r\n?|\n/g;
  let next = breaks.exec(json);
  let line = 1;
  return (offset) => {
    for (; next && next.index < offset; next = breaks.exec(json)) line++;
    return line;
  };
}

/** Python writes NaN and Infinity into outputs, and Jupyter reads them. Offsets stay as they are. */
function withFiniteNumbers(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|Infinity)/g, (text, word) =>
    word ? "0".padEnd(text.length) : text,
  );
}

function parseJson(json: string): Node | undefined {
  const errors: ParseError[] = [];
  try {
    const root = parseTree(withFiniteNumbers(json), errors, { disallowComments: true });
    return errors.length === 0 ? root : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The Python cells of a notebook; nothing if the file is not a notebook of format 4. */
export function codeCells(bytes: Buffer): CodeCell[] | undefined {
  const mark = byteOrderMarkLength(bytes);
  const json = " ".repeat(mark) + bytes.toString("latin1", mark);
  const root = parseJson(json);
  const nodes = root && findNodeAtLocation(root, ["cells"]);
  if (!root || nodes?.type !== "array") return undefined;
  const language =
    findNodeAtLocation(root, ["metadata", "kernelspec", "language"]) ??
    findNodeAtLocation(root, ["metadata", "language_info", "name"]);
  if (language?.value && !/python/i.test(String(language.value).normalize("NFKC"))) return [];

  const lineAt = lineCounter(json);
  const cells: CodeCell[] = [];
  let viewLine = 0;
  let isFirst = true;
  for (const [position, node] of (nodes.children ?? []).entries()) {
    const source = findNodeAtLocation(node, ["source"]);
    const kind = findNodeAtLocation(node, ["cell_type"])?.value;
    if (kind === "markdown" || kind === "raw") continue;
    if (kind !== "code" || !source) return undefined;
    const strings = (source.children ?? [source]).filter(({ type }) => type === "string");
    const segments = sourceLines(json, strings);
    const python = withoutMagics(
      segments.map(({ text }) => text),
      isFirst,
    );
    const isIndented = /^\s/.test(python.find(isCode) ?? "");
    isFirst &&= !python.some(isCode);
    if (isIndented) viewLine++;
    const lines = segments.map(({ start, end }, index) => {
      const fileLine = lineAt(start);
      viewLine = Math.max(viewLine + 1, fileLine);
      return { text: python[index] ?? "", start, end, fileLine, viewLine };
    });
    if (lines.length > 0) cells.push({ index: position + 1, lines, separator: separatorIn(json, source), isIndented });
  }
  return cells;
}

/** The notebook as one Python file, in which all lines but those of code are blank. */
export function pythonView(cells: readonly CodeCell[]): string {
  const view: string[] = [];
  for (const { lines, isIndented } of cells) {
    if (isIndented && lines[0]) view[lines[0].viewLine - 2] = "if True:";
    for (const { viewLine, text } of lines) view[viewLine - 1] = text;
  }
  return view.length > 0 ? `${view.join("\n")}\n` : "";
}

/** Where a line of the view is in the file and in its cell. A blank between cells counts as the code before it. */
export function placeInNotebook(cells: readonly CodeCell[], viewLine: number) {
  const cell = cells.findLast(({ lines }) => (lines[0]?.viewLine ?? 0) <= viewLine) ?? cells[0];
  const index = Math.max(0, cell?.lines.findLastIndex((line) => line.viewLine <= viewLine) ?? 0);
  const line = cell?.lines[index];
  return cell && line && { fileLine: line.fileLine, cell: { index: cell.index, line: index + 1 } };
}
