import { posix } from "node:path";
import { borrow, type StoredFile } from "./file-tree.ts";

/** Enough for a link to a link into a linked folder; a cycle simply stops. */
const ROUNDS = 3;

/** Adds each symbolic link as the file or folder that it points to. One that leaves the repository stays absent. */
export function followLinks(files: Map<string, StoredFile>, links: ReadonlyMap<string, string>): void {
  const unresolved = new Map(links);
  for (let round = 0; round < ROUNDS && unresolved.size > 0; round++) {
    const folderLinks = new Map<string, string[]>();
    for (const [link, written] of unresolved) {
      const target = posix.join(posix.dirname(link), written).replace(/\/$/, "");
      const file = files.get(target);
      const leaves = posix.isAbsolute(written) || target.startsWith("../");
      if (leaves || file) unresolved.delete(link);
      if (leaves || link.startsWith(`${target}/`)) continue;
      if (file) files.set(link, borrow(file));
      else folderLinks.set(target, [...(folderLinks.get(target) ?? []), link]);
    }
    if (folderLinks.size === 0) return;
    for (const [path, file] of [...files]) {
      for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) {
        for (const link of folderLinks.get(folder) ?? []) {
          files.set(link + path.slice(folder.length), borrow(file));
          unresolved.delete(link);
        }
      }
    }
  }
}
