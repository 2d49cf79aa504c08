import { type PlainNode, parsePlain } from "../python/plain-tree.ts";

/** The name under which a file's top-level statements stand, apart from its imports and definitions. */
export const SCRIPT = "<script>";

export interface Definition {
  path: string;
  name: string;
  kind: "class" | "function" | "value" | "script";
  nodes: PlainNode[];
  /** Every name, attribute and short string in it. */
  uses: Set<string>;
}

export interface Import {
  module: string;
  /** What is taken from the module; "*" for everything. */
  name?: string;
  alias: string;
  node: PlainNode;
}

/** What a file defines and imports. */
export interface Outline {
  path: string;
  text: string;
  imports: Import[];
  definitions: Definition[];
}

export function bare(node: PlainNode): PlainNode {
  return node.child("definition") ?? node;
}

export function wordsIn(nodes: readonly PlainNode[]): Set<string> {
  const words = nodes
    .flatMap((node) => node.descendants())
    .filter(({ type, start, end }) => type === "identifier" || (type === "string" && end - start < 80));
  return new Set(words.map(({ type, text }) => (type === "string" ? text.replace(/^\w*["']+|["']+$/g, "") : text)));
}

function importsOf(node: PlainNode): Import[] {
  const from = node.child("module_name")?.text;
  return node.children
    .filter(({ field }) => field !== "module_name")
    .map((item) => {
      const name = item.type === "wildcard_import" ? "*" : (item.child("name") ?? item).text;
      const alias = item.child("alias")?.text ?? name;
      return from === undefined ? { module: name, alias, node } : { module: from, name, alias, node };
    });
}

function assignedBy(statement: PlainNode): string[] {
  const target = statement.children[0]?.type === "assignment" ? statement.children[0].child("left") : undefined;
  return (target?.descendants() ?? []).filter(({ type }) => type === "identifier").map(({ text }) => text);
}

function definitionsOf(path: string, module: PlainNode): Definition[] {
  const found = new Map<string, Definition>();
  const add = (name: string, kind: Definition["kind"], node: PlainNode): void => {
    const definition = found.get(name) ?? { path, name, kind, nodes: [], uses: new Set() };
    definition.nodes.push(node);
    found.set(name, definition);
  };
  for (const node of module.children.filter(({ type }) => !type.includes("import"))) {
    const name = bare(node).type.endsWith("_definition") ? bare(node).child("name")?.text : undefined;
    if (name) {
      add(name, bare(node).type === "class_definition" ? "class" : "function", node);
    } else {
      add(SCRIPT, "script", node);
      for (const assigned of assignedBy(node)) add(assigned, "value", node);
    }
  }
  return [...found.values()].map((definition) => ({ ...definition, uses: wordsIn(definition.nodes) }));
}

/** Empty for a file with a syntax error. */
export async function outlineOf(path: string, text: string): Promise<Outline> {
  const module = await parsePlain(text);
  const imports = (module?.descendants() ?? []).filter(({ type }) => /^import_(from_)?statement$/.test(type));
  return { path, text, imports: imports.flatMap(importsOf), definitions: module ? definitionsOf(path, module) : [] };
}
