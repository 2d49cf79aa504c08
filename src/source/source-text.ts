import { LIMITS } from "../support/limits.ts";
import { isNotebookPath } from "./file-kinds.ts";
import { decodeText } from "./text.ts";

/** What the stages read for a file; nothing if it is past the limit. */
export function sourceText(path: string, bytes: Buffer): string | undefined {
  if (isNotebookPath(path)) return "";
  return bytes.length > LIMITS.sourceBytes ? undefined : decodeText(bytes);
}
