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

function isPartial(call: PlainNode): boolean {
  return /^(functools\.)?partial$/.test(call.child("function")?.text ?? "");
}

/** What a call runs: for `functools.partial`, its first argument. */
export function calleeOf(call: PlainNode): PlainNode | undefined {
  return isPartial(call) ? call.child("arguments")?.children[0] : call.child("function");
}

/** The arguments that `calleeOf` gets. */
export function argumentsOf(call: PlainNode): CallArguments {
  const list = call.child("arguments");
  const found: CallArguments = { positional: [], keywords: [], spread: false };
  for (const node of list?.type === "generator_expression" ? [list] : (list?.children ?? [])) {
    const [name, value] = node.children;
    if (node.type === "keyword_argument" && name && value) found.keywords.push({ name: name.text, node, value });
    else if (node.type.endsWith("_splat")) found.spread = true;
    else if (!found.spread) found.positional.push(node);
  }
  return isPartial(call) ? { ...found, positional: found.positional.slice(1), spread: true } : found;
}

/** The call in which this node is what gets called. */
export function callOf(node: PlainNode): PlainNode | undefined {
  return node.field === "function" ? node.parent : undefined;
}
