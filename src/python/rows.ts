/** A file as rows of tokens, which stay the same when it is only laid out anew. */
import { mustPause, pause } from "../support/turns.ts";
import type { PlainNode } from "./plain-tree.ts";
import { fileOf } from "./source-file.ts";
import { continuedLines } from "./statements.ts";

export interface Token {
  /** With what an import renamed called by its own name, and strings in double quotes. */
  word: string;
  start: number;
  end: number;
  line: number;
}

/** A simple statement, a header, one of a list of calls, or a line of a file that is not Python. */
export interface Row {
  line: number;
  endLine: number;
  /** Whole lines, without the last line break. */
  start: number;
  end: number;
  tokens: Token[];
}

const TOKEN = /"""[\s\S]*?"""|'''[\s\S]*?'''|"[^"\n]*"|'[^'\n]*'|#.*|\n|\d+\.\d*|[\p{L}\w]+|\/\/|[^\s\\]/gu;
const TOKENS_BETWEEN_LOOKS = 256;
const [OPENS, CLOSES] = [/^[([{]$/, /^[)\]}]$/];

function renamedImports(module: PlainNode | undefined): Map<string, string> {
  const bindings = module ? fileOf(module).scopes.allIn(module) : [];
  return new Map(bindings.flatMap(({ name, member }) => (member && member !== name ? [[name, member]] : [])));
}

/** Leaves out what a formatter adds, and the brackets that close an earlier row. */
function withoutLayout(tokens: readonly Token[]): Token[] {
  let depth = 0;
  return tokens.filter(({ word, line }, index) => {
    const next = tokens[index + 1];
    if (word === ",") return !!next && !(CLOSES.test(next.word) && next.line > line);
    if (CLOSES.test(word) && depth === 0) return false;
    depth += Number(OPENS.test(word)) - Number(CLOSES.test(word));
    return true;
  });
}

/** `module` is the text's syntax, if it has any. */
export async function rowsOf(text: string, module: PlainNode | undefined): Promise<Row[]> {
  const [continued, renamed] = [module && continuedLines(module), renamedImports(module)];
  const rows: Row[] = [];
  let start = 0;
  for (const [index, { length }] of text.replace(/\n$/, "").split("\n").entries()) {
    const [line, end] = [index + 1, start + length];
    if (continued?.has(line)) Object.assign(rows.at(-1) as Row, { endLine: line, end });
    else rows.push({ line, endLine: line, start, end, tokens: [] });
    start = end + 1;
  }
  for (const row of rows) {
    let { line } = row;
    for (const { 0: written, index } of text.slice(row.start, row.end).matchAll(TOKEN)) {
      if (row.tokens.length % TOKENS_BETWEEN_LOOKS === 0 && mustPause()) await pause();
      const isAttribute = row.tokens.at(-1)?.word === ".";
      const word = (!isAttribute && renamed.get(written)) || written.replace(/^'|'$/g, '"');
      const from = row.start + index;
      if (!/^[#\n]/.test(word)) row.tokens.push({ word, start: from, end: from + written.length, line });
      if (written.includes("\n")) line += written.split("\n").length - 1;
    }
    row.tokens = withoutLayout(row.tokens);
  }
  return rows;
}

/** The tokens as one text, with spaces only between words. */
export function wordsOf(tokens: readonly Token[]): string {
  let [text, endsInWord] = ["", false];
  for (const { word } of tokens) {
    if (word === "") continue;
    text += endsInWord && /^\w/.test(word) ? ` ${word}` : word;
    endsInWord = /\w/.test(word.slice(-1));
  }
  return text;
}
