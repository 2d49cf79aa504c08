import { remembering } from "../support/collections.ts";
import { isNamed, lastName } from "./names.ts";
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

const mentionsPartial = remembering(({ text }: PlainNode["origin"]) => text.includes("partial"));

function isPartial(call: PlainNode): boolean {
  return mentionsPartial(call.origin) && isNamed(call.child("function"), /^functools\.partial$/);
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

/** An argument by any of its keywords, written `a|b`, or else at its position. */
export function argumentOf(call: PlainNode, names: string, position = -1): PlainNode | undefined {
  const { positional, keywords } = argumentsOf(call);
  return keywords.find(({ name }) => names.split("|").includes(name))?.value ?? positional[position];
}

/** The last name of what a call calls: `softmax` for `F.softmax(x)` and for `x.softmax()`. Empty for other nodes. */
export const calledName = (node: PlainNode | undefined): string => lastName(node?.child("function"));

const LIBRARY = /^(torch|tensorflow|keras|jax|flax|optax|numpy|einops)\b/;

/** The object whose method is called. A library's module is none, and nor is `self`, which calls its layers so. */
export function receiverOf(call: PlainNode): PlainNode | undefined {
  const owner = call.child("function")?.child("object");
  return owner?.text === "self" || isNamed(owner, LIBRARY) ? undefined : owner;
}

/** What a call works on, then its other positional arguments: the same for `x.sum(1)` and `torch.sum(x, 1)`. */
export function operandsOf(call: PlainNode): PlainNode[] {
  const receiver = receiverOf(call);
  return [...(receiver ? [receiver] : []), ...argumentsOf(call).positional];
}

/** The call of a method on a value: `value.to(device)`, given `value`. */
export function methodCallOn(value: PlainNode): PlainNode | undefined {
  return value.field === "object" && value.parent ? callOf(value.parent) : undefined;
}
