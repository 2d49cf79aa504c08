import { bindingsOf, chainFrom, decoratorNames, isRead, possibleNames } from "../python/names.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { type Binding, scopeOf } from "../python/scopes.ts";
import { fileOf } from "../python/source-file.ts";
import { remembering } from "../support/collections.ts";

/** The name under which a file's top-level statements stand, apart from its imports and definitions. */
export const SCRIPT = "<script>";

export interface Definition {
  path: string;
  name: string;
  kind: "class" | "function" | "value" | "script";
  nodes: [PlainNode, ...PlainNode[]];
}

/** What a file defines and imports. Empty for one with a syntax error. */
export interface Outline {
  path: string;
  module?: PlainNode;
  imports: Binding[];
  definitions: Definition[];
}

/** A use of something outside the function: a dotted name through imports, or else a name of the same file. */
export interface Reference {
  name: string;
  isImported: boolean;
}

export const bare = (node: PlainNode): PlainNode => node.child("definition") ?? node;

export function referencesOf(node: PlainNode): Reference[] {
  // A registry may be asked for a definition by its name.
  if (node.is("string"))
    return /^["']\w+["']$/.test(node.text) ? [{ name: node.text.slice(1, -1), isImported: false }] : [];
  if (!isRead(node)) return [];
  const bindings = bindingsOf(node);
  const isOwn = bindings.length === 0 || bindings.some(isTopLevel);
  const imported = possibleNames(chainFrom(node)).map((name) => ({ name, isImported: true }));
  return isOwn ? [{ name: node.text, isImported: false }, ...imported] : imported;
}

/** The parameters of a test, or of a fixture, name fixtures. */
function isTopLevel({ kind, node, covers: owner }: Binding): boolean {
  if (kind !== "parameter" || !owner) return kind !== "import" && scopeOf(node).is("module");
  return !!owner.child("name")?.text.startsWith("test") || decoratorNames(owner).includes("fixture");
}

const references = new WeakMap<PlainNode, Reference[]>();

export function referencesIn(nodes: readonly PlainNode[]): Reference[] {
  for (const node of nodes.filter((each) => !references.has(each)))
    references.set(node, node.find("identifier", "string").flatMap(referencesOf));
  const all = nodes.flatMap((node) => references.get(node) ?? []);
  return [...new Map(all.map((each) => [`${each.isImported} ${each.name}`, each])).values()];
}

function definitionsOf({ path, children }: PlainNode): Definition[] {
  const found = new Map<string, Definition>();
  const add = (name: string, kind: Definition["kind"], node: PlainNode): void => {
    if (found.has(name)) found.get(name)?.nodes.push(node);
    else found.set(name, { path, name, kind, nodes: [node] });
  };
  for (const node of children.filter(({ type }) => !type.includes("import"))) {
    const name = bare(node).type.endsWith("_definition") ? bare(node).child("name")?.text : undefined;
    add(name ?? SCRIPT, !name ? "script" : bare(node).is("class_definition") ? "class" : "function", node);
    const target = node.children[0]?.is("assignment") ? node.children[0].child("left") : undefined;
    for (const { text } of target?.find("identifier") ?? []) add(text, "value", node);
  }
  return [...found.values()];
}

export async function outlineOf(path: string, text: string): Promise<Outline> {
  const module = await parsePlain(path, text);
  return {
    path,
    module,
    imports: module ? fileOf(module).scopes.imports : [],
    definitions: module ? definitionsOf(module) : [],
  };
}

const byName = remembering(({ definitions }: Outline) => new Map(definitions.map((each) => [each.name, each])));

export function definedIn(outline: Outline, name: string): Definition | undefined {
  return byName(outline).get(name);
}
