import { firstIndex, groupBy, remembering } from "../support/collections.ts";
import type { PlainNode } from "./plain-tree.ts";
import { Scopes } from "./scopes.ts";

/** A parsed file with its names. */
export interface SourceFile {
  path: string;
  text: string;
  root: PlainNode;
  /** In source order. */
  nodes: PlainNode[];
  scopes: Scopes;
}

const files = new WeakMap<PlainNode, SourceFile>();

/** The file that a node is in. Its scopes are worked out once, for every stage. */
export function fileOf(node: PlainNode): SourceFile {
  const root = node.above("module") ?? node;
  const known = files.get(root);
  if (known) return known;
  const nodes = root.descendants();
  const file = { path: root.path, text: root.source, root, nodes, scopes: new Scopes(root, nodes) };
  files.set(root, file);
  return file;
}

const identifiersIn = remembering(({ nodes }: SourceFile) =>
  groupBy(
    nodes.filter(({ type, field }) => type === "identifier" && field !== "name"),
    ({ text }) => text,
  ),
);

/** Where a name stands in a file, or in a part of it, other than as that of a definition or a keyword. */
export function referencesTo(file: SourceFile, name: string, within?: PlainNode): PlainNode[] {
  const all = identifiersIn(file).get(name) ?? [];
  const from = (offset: number): number => firstIndex(all, ({ start }) => start >= offset);
  return within ? all.slice(from(within.start), from(within.end)) : all;
}
