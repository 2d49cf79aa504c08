/** Which names a module has, its star imports included. */

import type { Tree } from "../change/tree.ts";
import { resolveModule } from "../python/module-paths.ts";
import { bindingsOf } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { SourceFile } from "../python/source-file.ts";
import { isNotebookPath } from "../source/file-kinds.ts";
import type { Evaluator } from "../values/evaluator.ts";
import { importedModule } from "../values/modules.ts";

/** `doubt` says why a name may be there all the same. */
export type Presence = "present" | "absent" | { doubt: string };

const MOST_STAR_IMPORTS = 20;
// Magics stand in a notebook's view as comments.
const DEFINING_MAGIC = /^\s*(pass {2})?# (%%|%?(run|load|store|pylab|aimport)\s)/m;

const dynamic = new WeakMap<SourceFile, boolean>();

function definesAtRunTime(file: SourceFile): boolean {
  const writes = (): boolean =>
    file.nodes.some((node) => {
      if (node.is("attribute")) return node.text === "sys.modules";
      const called = node.is("call") ? (node.child("function")?.text ?? "") : "";
      if (called === "exec" || called === "execfile") return true;
      if (!/^(globals|locals|vars)$/.test(called) || node.child("arguments")?.children.length) return false;
      if (called !== "globals" && node.above("function_definition")) return false;
      // Looking a name up defines nothing.
      const user = node.parent ?? node;
      if (user.is("subscript")) return file.scopes.targets.has(user);
      return !(user.is("attribute") && /^(get|items|keys|values)$/.test(user.child("attribute")?.text ?? ""));
    });
  if (!dynamic.has(file)) dynamic.set(file, writes() || (isNotebookPath(file.path) && DEFINING_MAGIC.test(file.text)));
  return dynamic.get(file) === true;
}

export function moduleFile({ surroundings }: Evaluator, importer: string, module: string): SourceFile | undefined {
  const path = resolveModule(surroundings.tree, importer, module);
  return path === undefined ? undefined : surroundings.open(path);
}

/** The project's files that a file takes every name from, itself first. */
export function starredFiles(evaluator: Evaluator, file: SourceFile): SourceFile[] {
  const files = new Set([file]);
  for (const { path, scopes } of files) {
    for (const { module } of scopes.starImports.length > MOST_STAR_IMPORTS ? [] : scopes.starImports) {
      const source = moduleFile(evaluator, path, module);
      if (source) files.add(source);
    }
  }
  return [...files];
}

export function presenceIn(evaluator: Evaluator, file: SourceFile, name: string): Presence {
  const files = starredFiles(evaluator, file);
  if (files.some(({ scopes, root }) => scopes.boundIn(root, name).length > 0)) return "present";
  for (const each of files) {
    const { starImports } = each.scopes;
    for (const { module } of starImports) {
      if (starImports.length <= MOST_STAR_IMPORTS && moduleFile(evaluator, each.path, module)) continue;
      // The API checks judge the names of the libraries that they know.
      if (importedModule(evaluator, each.path, module)?.kind === "module") return "present";
      return { doubt: `\`from ${module} import *\` may bring it` };
    }
    if (definesAtRunTime(each)) return { doubt: `${each.path} defines names as it runs` };
  }
  return "absent";
}

/** `import random` beside a package's own `random.py` gets the library, unless the file is run as a script. */
export function mayBeLibrary(tree: Tree, node: PlainNode): boolean {
  const owner = node.child("object");
  if (owner) return mayBeLibrary(tree, owner);
  return bindingsOf(node).some(({ module }) => {
    const first = module?.split(".")[0];
    const path = first ? resolveModule(tree, node.path, first) : undefined;
    const beside = path?.replace(/[^/]+(\/__init__)?\.py$/, "__init__.py");
    return !!beside && beside.includes("/") && tree.has(beside) && !node.source.includes("__main__");
  });
}
