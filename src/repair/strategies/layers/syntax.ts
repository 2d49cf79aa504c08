/** What the strategies for layers share. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Site, Step } from "../../../trace/protocol.ts";
import { stepsOf } from "../../calls.ts";
import type { FileSplice, Situation } from "../../strategy.ts";
import { calleeOf, indentOf, removedStatement, replace, statementOf } from "../../syntax.ts";

export const LOSS = /entropy|loss|error|hinge|divergence|huber|^(mse|mae)$/i;

/** The steps of the call that failed, the failing one last. */
export function lastCall(situation: Situation): Step[] {
  const steps = stepsOf(situation);
  const start = steps.findLastIndex(({ op }, index) => op === "input" && steps[index - 1]?.op !== "input");
  return steps.slice(Math.max(0, start));
}

/** The nodes of the whole statement that has a part on the line. */
export async function statementAt({ draft }: Situation, site: Site | null | undefined): Promise<PlainNode[]> {
  return site ? draft.nodesOn(site) : [];
}

/** Another class of the same module: `layers.Flatten` beside `layers.Dense`. Nothing if the file cannot name it. */
export function besides(call: PlainNode, name: string): string | undefined {
  const prefix = call.child("function")?.text.slice(0, -calleeOf(call).length);
  const isImported = new RegExp(`\\b${name}\\b|layers import \\*`).test(call.source);
  return prefix || isImported ? prefix + name : undefined;
}

/** How the file can name the `keras` package. */
export function kerasIn(text: string): string | undefined {
  if (/^(import keras$|from tensorflow import .*\bkeras\b)/m.test(text)) return "keras";
  const alias = /^import tensorflow(?: as (\w+))?\s*$/m.exec(text);
  return alias ? `${alias[1] ?? "tensorflow"}.keras` : undefined;
}

/** Whether the change put such text on the node's lines, where something else stood before. */
export function rewrote({ changes }: Situation, path: string, node: PlainNode, pattern: RegExp): boolean {
  const [first, last] = [node.start, node.end].map((at) => node.source.slice(0, at).split("\n").length) as [
    number,
    number,
  ];
  return changes.lines.some(
    (line) =>
      line.path === path &&
      first <= line.line &&
      line.line <= last &&
      line.pieces.some(({ text, old }) => pattern.test(text) || pattern.test(old)),
  );
}

/** How the file can name `keras.ops`. */
export function opsIn(text: string): string | undefined {
  const keras = kerasIn(text);
  if (/^from (tensorflow\.)?keras import .*\bops\b(?! as)/m.test(text)) return "ops";
  return keras && `${keras}.ops`;
}

export const jaxIn = (text: string): boolean => /^import jax(\.\w+)?$/m.test(text);

/** How the file can name `jax.numpy`. */
export function jnpIn(text: string): string | undefined {
  return (
    /^(?:import jax\.numpy|from jax import numpy) as (\w+)/m.exec(text)?.[1] ?? (jaxIn(text) ? "jax.numpy" : undefined)
  );
}

/** Takes out a keyword argument, given its value. Nothing if it comes first or is given by position. */
export function removedArgument(path: string, value: PlainNode): FileSplice | undefined {
  const keyword = value.parent?.type === "keyword_argument" ? value.parent : undefined;
  const previous = keyword?.parent?.children.findLast(({ end }) => end <= keyword.start);
  return previous && { path, start: previous.end, end: value.end, text: "" };
}

/** Puts a new layer before another: around its input, in an `add` of its own, or in the same list. */
export function layerBefore(path: string, layer: PlainNode, text: string): FileSplice | undefined {
  const holder = layer.parent;
  const before = (at: number, inserted: string): FileSplice => ({ path, start: at, end: at, text: inserted });
  const [input] = holder && layer.field === "function" ? argumentsOf(holder).positional : [];
  if (input) return replace(path, input, `${text}(${input.text})`);
  const adds = holder?.parent && calleeOf(holder.parent) === "add" ? holder.parent.child("function")?.text : undefined;
  if (adds) return before(statementOf(layer).start, `${adds}(${text})\n${indentOf(layer)}`);
  const isOnOwnLine = layer.source.slice(0, layer.start).endsWith(`\n${indentOf(layer)}`);
  return holder?.type === "list"
    ? before(layer.start, `${text},${isOnOwnLine ? `\n${indentOf(layer)}` : " "}`)
    : undefined;
}

/** Takes a layer out of a chain of calls, a list or a run of `add`. */
export function withoutLayer(path: string, layer: PlainNode): FileSplice | undefined {
  const holder = layer.parent;
  const [input] = holder && layer.field === "function" ? argumentsOf(holder).positional : [];
  if (holder && input) {
    const isIdle = holder.parent?.child("left")?.text === input.text;
    return isIdle ? removedStatement(path, layer) : replace(path, holder, input.text);
  }
  if (holder?.parent && calleeOf(holder.parent) === "add") return removedStatement(path, layer);
  const next = holder?.type === "list" ? holder.children.find(({ start }) => start > layer.end) : undefined;
  return next && { path, start: layer.start, end: next.start, text: "" };
}

/** The expressions that a value is made of, through tuples and the names of its own scope. */
export function writtenAs(node: PlainNode): PlainNode[] {
  if (/^(tuple|list|expression_list|parenthesized_expression)$/.test(node.type))
    return node.children.flatMap(writtenAs);
  const scope = node.type === "identifier" ? node.above("function_definition", "module") : undefined;
  const assignment = scope
    ?.descendants()
    .findLast(
      (each) =>
        each.type === "assignment" &&
        each.end <= node.start &&
        each.child("left")?.text === node.text &&
        each.above("function_definition", "module") === scope,
    );
  const value = assignment?.child("right");
  return value ? writtenAs(value) : [node];
}
