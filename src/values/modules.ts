import type { Tree } from "../change/tree.ts";
import { resolveModule } from "../python/module-paths.ts";
import { isBuiltin } from "../python/names.ts";
import type { SourceFile } from "../python/source-file.ts";
import type { Evaluator } from "./evaluator.ts";
import { agreed, type Value } from "./value.ts";

type ProjectModule = Extract<Value, { kind: "projectModule" }>;

// A package that gathers this many modules is an index, and reading them all would take seconds.
const MOST_STAR_IMPORTS = 20;

const locations = new WeakMap<Tree, Map<string, string | undefined>>();

function located({ surroundings: { tree } }: Evaluator, importer: string, module: string): string | undefined {
  const known = locations.get(tree) ?? new Map<string, string | undefined>();
  locations.set(tree, known);
  const key = `${importer} ${module}`;
  if (!known.has(key)) known.set(key, resolveModule(tree, importer, module));
  return known.get(key);
}

/** The library that an import starts from, unless the project has a module of that name. */
export function libraryRoot(evaluator: Evaluator, importer: string, module: string): Value | undefined {
  const root = module.split(".", 1)[0] ?? "";
  if (!evaluator.api.header(root)) return undefined;
  const own = located(evaluator, importer, root);
  // A sibling in a package, such as `mypackage/torch.py`, does not hide the library.
  const isInPackage =
    own !== undefined && evaluator.surroundings.tree.has(own.replace(/[^/]+(\/__init__)?\.py$/, "__init__.py"));
  return own && !isInPackage ? undefined : { kind: "module", scope: root, name: root };
}

export function importedModule(evaluator: Evaluator, importer: string, module: string): Value | undefined {
  let value = libraryRoot(evaluator, importer, module);
  if (!value) return { kind: "projectModule", importer, module };
  for (const name of module.split(".").slice(1)) value = evaluator.member(value, name);
  // A function can hide the module that it is named after.
  return value?.kind === "module" ? value : undefined;
}

function fileOf(evaluator: Evaluator, { importer, module }: ProjectModule): SourceFile | undefined {
  const path = located(evaluator, importer, module);
  return path === undefined ? undefined : evaluator.surroundings.open(path);
}

const searching = new Set<string>();

/** A name that only `from … import *` can have brought. The last import that has it wins. */
export function starImported(evaluator: Evaluator, file: SourceFile, name: string): Value | undefined {
  const key = `${file.path} ${name}`;
  const count = file.scopes.starImports.length;
  if (count === 0 || count > MOST_STAR_IMPORTS || isBuiltin(name) || searching.has(key)) return undefined;
  searching.add(key);
  try {
    for (const { module } of file.scopes.starImports.toReversed()) {
      const source = importedModule(evaluator, file.path, module);
      const other = source?.kind === "projectModule" ? fileOf(evaluator, source) : undefined;
      if (source?.kind === "module") {
        if (evaluator.api.member(source.scope, name) !== "absent") return evaluator.member(source, name);
      } else if (other) {
        const value = topLevelValue(evaluator, other, name);
        if (value || other.scopes.boundIn(other.root, name).length > 0) return value;
      } else if (module !== "typing") {
        return undefined;
      }
    }
    return undefined;
  } finally {
    searching.delete(key);
  }
}

function topLevelValue(evaluator: Evaluator, file: SourceFile, name: string): Value | undefined {
  const bindings = file.scopes.boundIn(file.root, name);
  if (bindings.length === 0) return starImported(evaluator, file, name);
  return agreed(bindings, (binding) => evaluator.binding(file, binding));
}

export function moduleMember(evaluator: Evaluator, owner: ProjectModule, name: string): Value | undefined {
  const { importer, module } = owner;
  const submodule: ProjectModule = { ...owner, module: module.endsWith(".") ? module + name : `${module}.${name}` };
  const file = fileOf(evaluator, owner);
  const value = file && topLevelValue(evaluator, file, name);
  if (value) return value.kind === "constant" ? { ...value, through: [...value.through, name] } : value;
  const isRebound = file?.scopes
    .boundIn(file.root, name)
    .some(({ member, module }) => member !== name || module !== ".");
  return !isRebound && located(evaluator, importer, submodule.module) ? submodule : undefined;
}
