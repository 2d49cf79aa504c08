/** Writes a library's names as a file's own imports spell them. */
import { appendItem, before, type FileSplice, replace } from "./edits.ts";
import { importedName, qualifiedName } from "./names.ts";
import type { PlainNode } from "./plain-tree.ts";
import { fileOf } from "./source-file.ts";
import { nodeAtOffset } from "./statements.ts";

/** Dotted names that start at a library. */
export const LIBRARY_NAMES =
  /(?<![\w."'{])(torch|torchvision|numpy|transformers|lightning|pytorch_lightning|keras|tensorflow|jax|flax|optax|math|collections|itertools|functools|warnings)(\.\w+)+/g;
/** Importing their package does not bring these. */
const SEPARATE_IMPORTS = ["collections.abc", "torchvision.transforms.v2", "jax.extend"];

const rootOf = (dotted: string): string => dotted.split(".", 1)[0] ?? "";

/** Adds a plain `import` to those at the top of the file, ahead of the first library's. */
function addImport(at: PlainNode, module: string): FileSplice {
  const { root } = fileOf(at);
  const statements = root.children.filter(({ start }) => start <= at.start);
  const imports = statements.filter((each) => each.is("import_statement", "import_from_statement"));
  const isPreamble = (each: PlainNode): boolean =>
    each.is("future_import_statement") || !!each.children[0]?.is("string");
  const sibling = imports.find(({ text }) =>
    /^(import|from) (torch|numpy|tensorflow|keras|jax|transformers)/.test(text),
  );
  return before(sibling ?? imports[0] ?? statements.find((each) => !isPreamble(each)) ?? root, `import ${module}\n`);
}

function importsAround(at: PlainNode) {
  const { root, scopes } = fileOf(at);
  const homes = [root, at.above("function_definition")].filter((scope) => scope !== undefined);
  return homes.flatMap((scope) => scopes.allIn(scope)).filter(({ kind }) => kind === "import");
}

function shortestSpelling(at: PlainNode, dotted: string): string | undefined {
  const spellings = importsAround(at).flatMap((binding) => {
    const imported = importedName(binding);
    const reaching = `${dotted}.`.startsWith(`${imported}.`) ? fileOf(at).scopes.reaching(binding.name, at) : [];
    const isSure = reaching.length > 0 && reaching.every((each) => importedName(each) === imported);
    return isSure ? [binding.name + dotted.slice(imported.length)] : [];
  });
  return spellings.sort((a, b) => a.length - b.length)[0];
}

/** How to write a dotted name at a place, and the import to add if none serves. Nothing if a variable hides it. */
export function spelling(at: PlainNode, name: string): { text: string; imports: FileSplice[] } | undefined {
  const known = importsAround(at).map(importedName);
  // Code that reaches Keras through TensorFlow keeps doing so.
  const isThroughTensorflow =
    known.some((each) => rootOf(each) === "tensorflow") &&
    !known.some((each) => rootOf(each) === "keras") &&
    at.source.includes("keras");
  const dotted = isThroughTensorflow ? name.replace(/^keras\./, "tensorflow.keras.") : name;
  const submodule = SEPARATE_IMPORTS.find((module) => dotted.startsWith(module));
  const text = shortestSpelling(at, dotted);
  if (!text) {
    const isHidden = fileOf(at).scopes.reaching(rootOf(dotted), at).length > 0;
    return isHidden ? undefined : { text: dotted, imports: [addImport(at, submodule ?? rootOf(dotted))] };
  }
  const isImported = importsAround(at).some((each) =>
    `${each.loads ?? importedName(each)}.`.startsWith(`${submodule}.`),
  );
  return { text, imports: submodule && !isImported ? [addImport(at, submodule)] : [] };
}

/** The text of `spelling`. Pass the finished splices through `withImports`. */
export const spell = (at: PlainNode, dotted: string): string => spelling(at, dotted)?.text ?? dotted;

/** One file's splices, and an import for each library that they name and the file does not have. */
export function withImports(module: PlainNode, splices: readonly FileSplice[]): FileSplice[] {
  const imports = splices.flatMap(({ start, text }) => {
    const statement = module.children.findLast((each) => each.start <= start) ?? module;
    const here = nodeAtOffset(statement, start);
    const roots = (text.match(LIBRARY_NAMES) ?? []).map(rootOf);
    return roots
      .filter((root) => !fileOf(module).scopes.reaching(root, here).length)
      .map((root) => addImport(here, root));
  });
  return [...splices, ...new Map(imports.map((splice) => [splice.text, splice])).values()];
}

/** The edits that let a place use a name of another of the project's files. Nothing unless it imports from there. */
export function importsOfSibling(at: PlainNode, name: PlainNode): FileSplice[] | undefined {
  if (at.path === name.path) return [];
  const stem = name.path.replace(/^.*\/|\.py$/g, "");
  const imports = fileOf(at).scopes.imports.filter(({ module, loads }) => !loads && module?.split(".").at(-1) === stem);
  if (imports.some((each) => each.name === name.text || each.name === "*")) return [];
  return imports[0]?.node.parent && [appendItem(imports[0].node.parent, name.text)];
}

/** Calls a sibling of what a call calls: another method, or another name of the same module. */
export function renameCallee(call: PlainNode, name: string): FileSplice {
  const callee = call.child("function") ?? call;
  const attribute = callee.child("attribute");
  return attribute
    ? replace(attribute, name)
    : replace(callee, spell(call, qualifiedName(callee)?.replace(/\w+$/, name) ?? name));
}
