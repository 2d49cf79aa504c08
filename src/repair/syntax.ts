/** The ways of reading and editing Python that the strategies share. */
import { argumentsOf } from "../python/call-arguments.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { FileSplice } from "./strategy.ts";

/** A syntax node, and the file that it is in. */
export interface FileNode {
  path: string;
  node: PlainNode;
}

export const only = <T>(items: readonly T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

/** The last name in what a call calls: `softmax` for `F.softmax(x)` and for `x.softmax()`. */
export function calleeOf(call: PlainNode): string {
  const callee = call.type === "call" ? call.child("function") : undefined;
  return (callee?.child("attribute") ?? callee)?.text ?? "";
}

export function argumentOf(call: PlainNode, names: readonly string[], position = -1): PlainNode | undefined {
  const { positional, keywords } = argumentsOf(call);
  return keywords.find(({ name }) => names.includes(name))?.value ?? positional[position];
}

export const keywordOf = (call: PlainNode, name: string): PlainNode | undefined => argumentOf(call, [name]);

const isLibrary = (node: PlainNode): boolean => /^(torch(\.\w+)*|F|nn(\.functional)?|functional)$/.test(node.text);

/** The tensor that a call works on, and its other positional arguments, whether it is a method or a function. */
export function operandsOf(call: PlainNode): { tensor?: PlainNode; rest: PlainNode[] } {
  const receiver = call.child("function")?.child("object");
  const { positional } = argumentsOf(call);
  const isMethod = receiver && !isLibrary(receiver) && receiver.text !== "self";
  return isMethod ? { tensor: receiver, rest: positional } : { tensor: positional[0], rest: positional.slice(1) };
}

export function statementOf(node: PlainNode): PlainNode {
  return !node.parent || /^(block|module)$/.test(node.parent.type) ? node : statementOf(node.parent);
}

function lineStartOf({ source, start }: PlainNode): string {
  return source.slice(source.lastIndexOf("\n", start - 1) + 1, start);
}

function lineEndOf({ source, end }: PlainNode): number {
  const at = source.indexOf("\n", end);
  return at < 0 ? source.length : at;
}

export const indentOf = (node: PlainNode): string => /^[ \t]*/.exec(lineStartOf(node))?.[0] ?? "";

/** How the file can name `torch.nn.functional`, or `torch.nn`. */
export function spellingOf(module: "nn" | "functional", text: string): string | undefined {
  const nn = /^\s*(import torch\.nn as nn|from torch import .*\bnn\b)/m.test(text)
    ? "nn"
    : /^\s*import (.*, *)?torch(\.\w+)*\s*($|[,#])/m.test(text)
      ? "torch.nn"
      : undefined;
  return module === "nn" ? nn : (/functional as (\w+)/.exec(text)?.[1] ?? (nn && `${nn}.functional`));
}

export function replace(path: string, { start, end }: PlainNode, text: string): FileSplice {
  return { path, start, end, text };
}

/** Appends a method call or a subscript, with brackets where the expression needs them. */
export function suffixed(path: string, node: PlainNode, suffix: string): FileSplice {
  const isAtom = /^(identifier|attribute|call|subscript|parenthesized_expression)$/.test(node.type);
  return replace(path, node, (isAtom ? node.text : `(${node.text})`) + suffix);
}

/** Adds an item to the arguments of a call or to a list. */
export function appended(path: string, list: PlainNode, text: string): FileSplice {
  const last = list.children.at(-1);
  const at = last?.end ?? list.end - 1;
  const isOnOwnLine = last && /^\s*$/.test(lineStartOf(last));
  return { path, start: at, end: at, text: !last ? text : isOnOwnLine ? `,\n${indentOf(last)}${text}` : `, ${text}` };
}

/** Sets an argument where it is given, or else adds it by keyword. */
export function withArgument(path: string, call: PlainNode, name: string, position: number, text: string): FileSplice {
  const given = argumentOf(call, [name], position);
  return given ? replace(path, given, text) : appended(path, call.child("arguments") ?? call, `${name}=${text}`);
}

export function withKeyword({ path, node }: FileNode, name: string, text: string): FileSplice {
  return withArgument(path, node, name, -1, text);
}

export function insertedAfter(path: string, node: PlainNode, text: string): FileSplice {
  const statement = statementOf(node);
  const at = lineEndOf(statement);
  return { path, start: at, end: at, text: `\n${indentOf(statement)}${text}` };
}

export function removedStatement(path: string, node: PlainNode): FileSplice {
  const statement = statementOf(node);
  return { path, start: statement.start - lineStartOf(statement).length - 1, end: lineEndOf(statement), text: "" };
}
