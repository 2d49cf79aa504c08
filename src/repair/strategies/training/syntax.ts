/** The few ways of reading and editing Python that the training strategies share. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Hint } from "../../../trace/observations.ts";
import type { Site } from "../../../trace/protocol.ts";
import type { FileSplice, Situation } from "../../strategy.ts";

/** A syntax node, and the file that it is in. */
export interface Found {
  path: string;
  node: PlainNode;
}

/** The fault as the draft shows it, if it is of one of these kinds. */
export function faultOf({ problem, trace }: Situation, ...kinds: string[]): (Hint & { sites: Site[] }) | undefined {
  const { observation } = problem;
  const current = trace.probed?.observations.find(
    ({ rule, subject }) => rule === observation?.rule && subject === observation.subject,
  );
  if (!current || !kinds.includes(current.hint.kind ?? "")) return undefined;
  return { ...current.hint, sites: current.sites.map(([path, line]) => ({ path, line })) };
}

/** An error whose message matches, with real or with made-up batches. Its sites come innermost first. */
export function errorOf(situation: Situation, pattern: RegExp): { message: string; sites: Site[] } | undefined {
  const { failure } = situation.trace;
  const madeUp = faultOf(situation, "failure");
  const error = failure
    ? { message: failure.message, sites: failure.frames.toReversed() }
    : madeUp && { message: madeUp.error ?? "", sites: madeUp.sites };
  return error && pattern.test(error.message) ? error : undefined;
}

export async function nodesAt({ draft }: Situation, site: Site | null | undefined, type: string): Promise<Found[]> {
  const nodes = site ? await draft.nodesOn(site) : [];
  return nodes.flatMap((node) => (site && node.type === type ? [{ path: site.path, node }] : []));
}

/** The last part of what is called: `softmax` for `F.softmax(x)` and for `x.softmax()`. */
export function calledName(call: PlainNode): string {
  const callee = call.child("function");
  return (callee?.child("attribute") ?? callee)?.text ?? "";
}

export async function callsAt(situation: Situation, site: Site | null | undefined, name: RegExp): Promise<Found[]> {
  return (await nodesAt(situation, site, "call")).filter(({ node }) => name.test(calledName(node)));
}

export const only = <T>(items: readonly T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

const isLibrary = (node: PlainNode): boolean => /^(torch(\.\w+)*|F|nn(\.functional)?|functional)$/.test(node.text);

/** The tensor that a call works on, and its other positional arguments, whether it is a method or a function. */
export function operandsOf(call: PlainNode): { tensor?: PlainNode; rest: PlainNode[] } {
  const receiver = call.child("function")?.child("object");
  const { positional } = argumentsOf(call);
  const isMethod = receiver && !isLibrary(receiver) && receiver.text !== "self";
  return isMethod ? { tensor: receiver, rest: positional } : { tensor: positional[0], rest: positional.slice(1) };
}

export function keywordOf(call: PlainNode, name: string): PlainNode | undefined {
  return argumentsOf(call).keywords.find((keyword) => keyword.name === name)?.value;
}

export function replace(path: string, { start, end }: PlainNode, text: string): FileSplice {
  return { path, start, end, text };
}

/** Adds a method call or a subscript to an expression. */
export function suffixed(path: string, node: PlainNode, suffix: string): FileSplice {
  const isTight = /^(identifier|attribute|call|subscript|parenthesized_expression)$/.test(node.type);
  return replace(path, node, `${isTight ? node.text : `(${node.text})`}${suffix}`);
}

/** Adds an item to the arguments of a call or to a list. */
export function appended(path: string, list: PlainNode, text: string): FileSplice {
  const last = list.children.at(-1);
  const at = last?.end ?? list.end - 1;
  const isOnOwnLine = last && /^\s*$/.test(lineStartOf(last));
  return { path, start: at, end: at, text: !last ? text : isOnOwnLine ? `,\n${indentOf(last)}${text}` : `, ${text}` };
}

export function withKeyword({ path, node }: Found, name: string, value: string): FileSplice {
  const present = keywordOf(node, name);
  return present ? replace(path, present, value) : appended(path, node.child("arguments") ?? node, `${name}=${value}`);
}

function lineStartOf({ source, start }: PlainNode): string {
  return source.slice(source.lastIndexOf("\n", start - 1) + 1, start);
}

export const indentOf = (node: PlainNode): string => /^[ \t]*/.exec(lineStartOf(node))?.[0] ?? "";

export function statementOf(node: PlainNode): PlainNode {
  return !node.parent || /^(block|module)$/.test(node.parent.type) ? node : statementOf(node.parent);
}

function lineEndOf({ source, end }: PlainNode): number {
  const at = source.indexOf("\n", end);
  return at < 0 ? source.length : at;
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

/** How the file reaches a name of `torch.nn`, such as `nn.ModuleList`. */
export function fromNn({ source }: PlainNode, name: string): string {
  if (name === "functional" && /\bas F\b/.test(source)) return "F";
  return `${/\bas nn\b|from torch import .*\bnn\b/.test(source) ? "nn" : "torch.nn"}.${name}`;
}

/** The call of a loss on a line: it has the loss's name, or is the one call there with two arguments. */
export async function lossCallAt(situation: Situation, site: Site | undefined): Promise<Found | undefined> {
  const calls = (await nodesAt(situation, site, "call")).filter(({ node }) => argumentsOf(node).positional.length > 1);
  const named = calls.filter(({ node }) => /loss|criteri|entropy|mse|bce|nll|kl_div/i.test(calledName(node)));
  return only(named) ?? only(calls);
}
