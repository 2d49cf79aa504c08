import { posix } from "node:path";

interface Files {
  has(path: string): boolean;
}

export { isPythonPath } from "../source/file-kinds.ts";

/** The folders from which a file's absolute imports may be found: those above it, nearest first, then `src`. */
function importRoots(files: Files, importer: string): string[] {
  const above: string[] = [];
  for (let folder = posix.dirname(importer); folder !== "."; folder = posix.dirname(folder)) above.push(folder);
  const isPackage = (folder: string): boolean => files.has(`${folder}/__init__.py`);
  const plain = [...above.filter((folder) => !isPackage(folder)), "."];
  // A package's own folder comes last: it is on the path only when the file is run as a script.
  return [...plain.flatMap((folder) => [folder, posix.join(folder, "src")]), ...above.filter(isPackage)];
}

/** The project's file that `importer` gets for a module name such as `a.b` or `..c`; nothing for a library. */
export function resolveModule(files: Files, importer: string, module: string): string | undefined {
  const dotted = module.replace(/^\.+/, "");
  const level = module.length - dotted.length;
  const roots = level > 0 ? [posix.join(importer, "../".repeat(level))] : importRoots(files, importer);
  return roots
    .map((root) => posix.join(root, ...dotted.split(".")))
    .flatMap((stem) => [posix.join(stem, "__init__.py"), `${stem}.py`])
    .find((path) => files.has(path) && (level > 0 || path !== importer));
}
