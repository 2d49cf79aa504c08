import type { PlainNode } from "../../python/plain-tree.ts";
import type { Splice } from "../../source/edits.ts";
import type { Patch } from "../fault.ts";
import type { SourceFile } from "../project.ts";
import type { Place, Value } from "../values/value.ts";

const ROOTS =
  /(?<![\w."'{])(torch|torchvision|numpy|transformers|lightning|pytorch_lightning|keras|tensorflow|jax|flax|optax|math|collections|itertools|functools|warnings)(\.\w+)+/g;
/** Importing their package does not bring these. */
const SEPARATE_IMPORTS = ["collections.abc", "torchvision.transforms.v2", "jax.extend"];
const PRIMARY = /^(identifier|attribute|call|subscript|string|list|tuple|parenthesized_expression|true|false|none)$/;

export function replace(node: PlainNode, text: string): Splice {
  return { start: node.start, end: node.end, text };
}

export function insert(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

export function indentOf({ source, start }: PlainNode): string {
  return /^[ \t]*/.exec(source.slice(source.lastIndexOf("\n", start - 1) + 1, start))?.[0] ?? "";
}

/** The node's text, safe to put before a dot or beside an operator. */
export function operand(node: PlainNode): string {
  return PRIMARY.test(node.type) ? node.text : `(${node.text})`;
}

/** Removes one item of a list that commas separate, with its line if it has one to itself. */
export function removeItem(node: PlainNode): Splice {
  const { source, start, end } = node;
  const lineStart = source.lastIndexOf("\n", start - 1) + 1;
  const restOfLine = /^[ \t]*,?[ \t]*(#.*)?\n/.exec(source.slice(end, end + 400))?.[0];
  if (restOfLine && source.slice(lineStart, start).trim() === "")
    return { start: lineStart, end: end + restOfLine.length, text: "" };
  const siblings = node.parent?.children.filter(({ field }) => field !== "module_name") ?? [];
  const [previous, next] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
  const isPlainGap = (from: number, to: number): boolean => /^\s*,\s*$/.test(source.slice(from, to));
  if (previous && isPlainGap(previous.end, start)) return { start: previous.end, end, text: "" };
  if (next && isPlainGap(end, next.start)) return { start, end: next.start, text: "" };
  return { start, end: end + (/^\s*,/.exec(source.slice(end, end + 80))?.[0].length ?? 0), text: "" };
}

/** Gives another value to a constant that comes from one literal, wherever that stands. */
export function rewriteConstant(known: Value | undefined, value: string | number | undefined): Patch[] {
  const [origin, ...others] = known?.kind === "constant" ? known.origins : [];
  if (known?.kind !== "constant" || !origin || others.length > 0 || value === undefined) return [];
  // A repeated path must stay the same path.
  const isPath = typeof value === "string" && value.includes(".");
  const nodes = isPath
    ? origin.file.nodes.filter(({ type, text }) => type === "string" && text === origin.node.text)
    : [origin.node];
  const text = origin.node.text.replace(String(known.value), () => String(value));
  return [nodes.map((node) => ({ ...replace(node, text), path: origin.file.path }))];
}

export function appendArgument(call: PlainNode, text: string): Splice {
  const last = call.child("arguments")?.children.at(-1);
  return last ? insert(last.end, `, ${text}`) : insert(call.end - 1, text);
}

/** Adds a plain `import` to those at the top of the file, ahead of the first library's. */
function addImport({ file, node }: Place, module: string): Splice {
  const statements = file.root.children.filter(({ start }) => start <= node.start);
  const imports = statements.filter(({ type }) => type === "import_statement" || type === "import_from_statement");
  const isPreamble = (each: PlainNode): boolean =>
    each.type === "future_import_statement" || each.children[0]?.type === "string";
  const sibling = imports.find(({ text }) =>
    /^(import|from) (torch|numpy|tensorflow|keras|jax|transformers)/.test(text),
  );
  const anchor = sibling ?? imports[0] ?? statements.find((each) => !isPreamble(each));
  return insert(anchor ? file.text.lastIndexOf("\n", anchor.start - 1) + 1 : 0, `import ${module}\n`);
}

function isImported({ scopes, root }: SourceFile, module: string): boolean {
  const names = scopes.allIn(root).map((binding) => [binding.module, binding.member, ""].join("."));
  return names.some((name) => name.startsWith(`${module}.`)) || root.source.includes(`import ${module}\n`);
}

/** How to write a dotted name at a place through the file's imports, and the import to add if none serves. */
function spell(place: Place, dotted: string): { text: string; imports: Splice[] } | undefined {
  const { file, node } = place;
  const homes = [file.root, node.above("function_definition")].filter((scope) => scope !== undefined);
  const spellings = homes
    .flatMap((scope) => file.scopes.allIn(scope))
    .flatMap((binding) => {
      const imported = [binding.module, binding.member].filter(Boolean).join(".");
      if (binding.kind !== "import" || !`${dotted}.`.startsWith(`${imported}.`)) return [];
      const reaching = file.scopes.reaching(binding.name, node);
      const isSure =
        reaching.length > 0 &&
        reaching.every((each) => each.module === binding.module && each.member === binding.member);
      return isSure ? [binding.name + dotted.slice(imported.length)] : [];
    });
  const [shortest] = spellings.sort((a, b) => a.length - b.length);
  const submodule = SEPARATE_IMPORTS.find((module) => dotted.startsWith(module));
  if (shortest)
    return { text: shortest, imports: submodule && !isImported(file, submodule) ? [addImport(place, submodule)] : [] };
  const root = dotted.split(".", 1)[0] ?? "";
  if (file.scopes.reaching(root, node).length > 0) return undefined;
  return { text: dotted, imports: [addImport(place, submodule ?? root)] };
}

/** Replaces a node with code in which libraries' names are written in full and `{name}` stands for one of `parts`. */
export function write(
  place: Place,
  template: string,
  parts: (name: string, isOperand: boolean) => string = String,
): Patch[] {
  const imports = new Map<string, Splice>();
  let isPossible = true;
  // Code that reaches Keras through TensorFlow keeps doing so.
  const throughTensorflow =
    /\b(tf|tensorflow)\.keras\b/.test(place.file.text) && !/import keras\b/.test(place.file.text);
  const text = template
    .replace(ROOTS, (dotted) => {
      const spelled = spell(place, throughTensorflow ? dotted.replace(/^keras\./, "tensorflow.keras.") : dotted);
      for (const splice of spelled?.imports ?? []) imports.set(splice.text, splice);
      isPossible &&= spelled !== undefined;
      return spelled?.text ?? "";
    })
    .replace(/\{([\w.:]+)\}(?=(\.|\[| [-+*/@]|))/g, (_, name: string, next: string) => parts(name, next !== ""))
    .replace(/, \)$/, ")");
  return isPossible ? [[replace(place.node, text), ...imports.values()]] : [];
}
