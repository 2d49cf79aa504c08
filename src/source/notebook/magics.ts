import { LineScanner } from "../python-lines.ts";

const PYTHON_CELL_MAGIC = /^\s*%%(time|timeit|capture|prun|debug|px|memit|wandb)\b/;
const MAGIC = /^\s*([%!?]|[\w.*]+\?\??\s*$)/;
/** IPython runs its common magics without the percent sign too. */
const BARE_MAGIC =
  /^\s*(pip3?|conda|mamba|cd|ls|ll|pwd|cat|mkdir|rm|cp|mv|env|run|matplotlib|load_ext)\s+[\w./~$"'-](?!=)/;
const ASSIGNED_MAGIC = /^(\s*[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)[%!]/;
const FUTURE_IMPORT = /^from __future__ import [^(\\]*$/;

export function isCode(line: string): boolean {
  return /^\s*[^\s#]/.test(line);
}

function neutralised(line: string, mayImportFuture: boolean): string {
  const assigned = ASSIGNED_MAGIC.exec(line)?.[1];
  if (assigned) return `${assigned}...  # ${line.slice(assigned.length)}`;
  if (!MAGIC.test(line) && !BARE_MAGIC.test(line) && (mayImportFuture || !FUTURE_IMPORT.test(line))) return line;
  // In a block, it may be the only statement.
  return line.replace(/^\s*/, (indent) => (indent ? `${indent}pass  # ` : "# "));
}

/** A cell's lines as plain Python, one for one. `isFirst` says that no code comes before the cell. */
export function withoutMagics(lines: readonly string[], isFirst: boolean): string[] {
  const opening = lines.find(isCode) ?? "";
  if (/^\s*%%/.test(opening) && !PYTHON_CELL_MAGIC.test(opening)) return lines.map((line) => `# ${line}`);
  const scanner = new LineScanner();
  let continuesMagic = false;
  let mayImportFuture = isFirst;
  return lines.map((line) => {
    const python = continuesMagic ? `# ${line}` : scanner.atStatementStart ? neutralised(line, mayImportFuture) : line;
    continuesMagic = python !== line && line.endsWith("\\");
    if (isCode(python) && !FUTURE_IMPORT.test(python)) mayImportFuture = false;
    scanner.read(python);
    return python;
  });
}
