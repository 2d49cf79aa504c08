import type { Change } from "../../src/change/change.ts";
import { changeBetween } from "../../src/change/change-between.ts";
import { memoryTree } from "../../src/change/file-tree.ts";
import type { Files } from "./repository.ts";

function present(files: Files): Record<string, string | Buffer> {
  return Object.fromEntries(
    Object.entries(files).flatMap(([path, content]) => (content === null ? [] : [[path, content]])),
  );
}

/** The change that lays `edited` over `base`, without git. */
export function changeOf(base: Files, edited: Files): Promise<Change> {
  return changeBetween(memoryTree(present(base)), memoryTree(present({ ...base, ...edited })));
}
