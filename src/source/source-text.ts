import { LIMITS } from "../support/limits.ts";
import { isNotebookPath } from "./file-kinds.ts";
import { codeCells, pythonView } from "./notebook/cells.ts";
import { decodeText } from "./text.ts";

/** What the stages read for a file; nothing if it is past the limit, or a notebook that cannot be read. */
export function sourceText(path: string, bytes: Buffer): string | undefined {
  if (!isNotebookPath(path)) return bytes.length > LIMITS.sourceBytes ? undefined : decodeText(bytes);
  const cells = codeCells(bytes);
  const view = cells && pythonView(cells);
  return view !== undefined && view.length <= LIMITS.sourceBytes ? view : undefined;
}

/** Whether two texts differ at most in blank lines, as a notebook's view does when its outputs change. */
export function hasSameCode(a: string, b: string): boolean {
  const code = (text: string): string => text.replace(/\n+/g, "\n").replace(/^\n|\n$/g, "");
  return code(a) === code(b);
}
