import type { PlainNode } from "./plain-tree.ts";

export interface Keyword {
  name: string;
  /** The whole `name=value`. */
  node: PlainNode;
  value: PlainNode;
}

export interface CallArguments {
  /** Those before any `*args`. */
  positional: PlainNode[];
  keywords: Keyword[];
  /** Whether `*args` or `**kwargs` hides some of them. */
  spread: boolean;
}

export function argumentsOf(call: PlainNode): CallArguments {
  const list = call.child("arguments");
  const found: CallArguments = { positional: [], keywords: [], spread: false };
  for (const node of list?.type === "generator_expression" ? [list] : (list?.children ?? [])) {
    const [name, value] = node.children;
    if (node.type === "keyword_argument" && name && value) found.keywords.push({ name: name.text, node, value });
    else if (node.type.endsWith("_splat")) found.spread = true;
    else if (!found.spread) found.positional.push(node);
  }
  return found;
}

/** The call in which this node is what gets called. */
export function callOf(node: PlainNode): PlainNode | undefined {
  return node.field === "function" ? node.parent : undefined;
}
