/** The one way to edit Python: each function takes syntax and gives a splice that fits the layout around it. */
import type { Splice } from "../source/edits.ts";
import { argumentOf } from "./call-arguments.ts";
import { operatorOf } from "./constants.ts";
import type { PlainNode } from "./plain-tree.ts";
import { statementOf, targetOf } from "./statements.ts";

export interface FileSplice extends Splice {
  path: string;
}

const PRIMARY = /^(identifier|attribute|call|subscript|string|list|tuple|parenthesized_expression|true|false|none)$/;

export const replace = ({ path, start, end }: FileSplice | PlainNode, text: string): FileSplice => ({
  path,
  start,
  end,
  text,
});

export const before = ({ path, start }: PlainNode, text: string): FileSplice => ({ path, start, end: start, text });
export const after = ({ path, end }: PlainNode, text: string): FileSplice => ({ path, start: end, end, text });

/** Replaces everything from one node to another. */
export const replaceAll = (first: PlainNode, { end }: PlainNode, text: string): FileSplice => ({
  ...replace(first, text),
  end,
});

/** A node's text with a part of it replaced. */
export function textWith({ source, start, end }: PlainNode, splice: Splice): string {
  return source.slice(start, splice.start) + splice.text + source.slice(splice.end, end);
}

/** The node's text, safe to put before a dot or beside an operator. */
export function operand(node: PlainNode): string {
  return PRIMARY.test(node.type) ? node.text : `(${node.text})`;
}

/** The node's text, safe to multiply or divide. */
export function factor(node: PlainNode): string {
  const isLoose =
    node.is("conditional_expression", "boolean_operator") || (node.is("binary_operator") && operatorOf(node) !== "*");
  return isLoose ? `(${node.text})` : node.text;
}

/** Appends a method call or a subscript. */
export const suffixed = (node: PlainNode, suffix: string): FileSplice => replace(node, operand(node) + suffix);

export const tupleOf = (items: readonly unknown[]): string => `(${items.join(", ")}${items.length === 1 ? "," : ""})`;

const leadOf = ({ source, start }: PlainNode): string => source.slice(source.lastIndexOf("\n", start - 1) + 1, start);
const startsItsLine = (node: PlainNode): boolean => leadOf(node).trim() === "";

function lineEndOf({ source, end }: PlainNode): number {
  const at = source.indexOf("\n", end);
  return at < 0 ? source.length : at;
}

export const indentOf = (node: PlainNode): string => /^[ \t]*/.exec(leadOf(node))?.[0] ?? "";

const separatorAt = (item: PlainNode): string => (startsItsLine(item) ? `,\n${indentOf(item)}` : ", ");

/** Adds an item to the end of a list, a dictionary, an import or the arguments of a call. */
export function appendItem(holder: PlainNode, text: string): FileSplice {
  const list = holder.child("arguments") ?? holder;
  const last = list.children.at(-1);
  return last
    ? after(last, separatorAt(last) + text)
    : { ...after(list, text), start: list.end - 1, end: list.end - 1 };
}

export const itemBefore = (item: PlainNode, text: string): FileSplice => before(item, text + separatorAt(item));

/** Removes one item of a list that commas separate, with its line if it has one to itself. */
export function removeItem(node: PlainNode): FileSplice {
  const { path, source, start, end } = node;
  const restOfLine = /^[ \t]*,?[ \t]*(#.*)?\n/.exec(source.slice(end, end + 400))?.[0];
  if (restOfLine && startsItsLine(node))
    return { path, start: start - leadOf(node).length, end: end + restOfLine.length, text: "" };
  const siblings = node.parent?.children.filter(({ field }) => field !== "module_name") ?? [];
  const [previous, next] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
  const isPlainGap = (from: number, to: number): boolean => /^\s*,\s*$/.test(source.slice(from, to));
  if (previous && isPlainGap(previous.end, start)) return { path, start: previous.end, end, text: "" };
  if (next && isPlainGap(end, next.start)) return { path, start, end: next.start, text: "" };
  return { path, start, end: end + (/^\s*,/.exec(source.slice(end, end + 80))?.[0].length ?? 0), text: "" };
}

/** Sets an argument where it is given, by keyword or at its position, or else adds it by keyword. */
export function withArgument(call: PlainNode, name: string, text: string, position?: number): FileSplice {
  const given = argumentOf(call, name, position);
  return given ? replace(given, text) : appendItem(call, `${name}=${text}`);
}

export function statementBefore(node: PlainNode, text: string): FileSplice {
  const statement = statementOf(node);
  return before(statement, `${text}\n${indentOf(statement)}`);
}

export function statementAfter(node: PlainNode, text: string): FileSplice {
  const statement = statementOf(node);
  const at = lineEndOf(statement);
  return { path: node.path, start: at, end: at, text: `\n${indentOf(statement)}${text}` };
}

export function removeStatement(node: PlainNode): FileSplice {
  const statement = statementOf(node);
  return {
    path: node.path,
    start: statement.start - leadOf(statement).length - 1,
    end: lineEndOf(statement),
    text: "",
  };
}

/** Leaves only the operand of a step. `x = step(x)` goes altogether. */
export function bypass(step: PlainNode, kept: PlainNode): FileSplice {
  return targetOf(step)?.text === kept.text ? removeStatement(step) : replace(step, kept.text);
}
