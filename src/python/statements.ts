/** Getting from a line to its syntax, however the statement is laid out. */
import { firstIndex, remembering } from "../support/collections.ts";
import type { PlainNode } from "./plain-tree.ts";

const holdsStatements = remembering(
  (node: PlainNode) =>
    node.is("module", "block", "decorated_definition") || node.children.some(({ type }) => type === "block"),
);

export function statementOf(node: PlainNode): PlainNode {
  return !node.parent || node.parent.is("block", "module") ? node : statementOf(node.parent);
}

/** The simple statements, and the parts of the headers of the compound ones, that reach onto the line. */
export function partsOnLine(node: PlainNode, line: number): PlainNode[] {
  if (node.endLine < line || node.line > line) return [];
  if (!holdsStatements(node)) return [node];
  const { children } = node;
  const from = firstIndex(children, ({ endLine }) => endLine >= line);
  const to = firstIndex(children, (child) => child.line > line);
  return children.slice(from, to).flatMap((child) => partsOnLine(child, line));
}

/** All the nodes of those. */
export function nodesOnLine(node: PlainNode, line: number): PlainNode[] {
  return partsOnLine(node, line).flatMap((part) => part.descendants());
}

/** The innermost node that holds an offset. */
export function nodeAtOffset(node: PlainNode, offset: number): PlainNode {
  const inner = node.children.find(({ start, end }) => start <= offset && offset < end);
  return inner ? nodeAtOffset(inner, offset) : node;
}

/** What an expression is assigned to. */
export function targetOf(value: PlainNode | undefined): PlainNode | undefined {
  return value?.parent?.is("assignment") && value.field === "right" ? value.parent.child("left") : undefined;
}

/** The expressions that a function returns, leaving out those of the functions inside it. */
export function resultsOf(definition: PlainNode | undefined): PlainNode[] {
  const returns = definition?.find("return_statement") ?? [];
  return returns.filter((node) => node.above("function_definition") === definition).flatMap(({ children }) => children);
}

/** The items of a list or a tuple; any other expression alone. */
export function itemsOf(node: PlainNode): PlainNode[] {
  return node.is("list", "tuple", "expression_list", "pattern_list", "tuple_pattern") ? node.children : [node];
}

const listsCalls = remembering(
  (node: PlainNode) =>
    node.is("argument_list", "list") &&
    node.children.filter((each) => each.is("call")).length > Math.max(1, node.children.length / 2),
);

/** One of several calls that are listed together, as the layers of a `Sequential` are. */
const isListedCall = ({ parent }: PlainNode): boolean => !!parent && listsCalls(parent);

/** The lines that only go on with the line above. A listed call stands for itself, as a statement does. */
export function continuedLines(module: PlainNode): Set<number> {
  const continued = new Set<number>();
  const pending = [module];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const body = node.children.find(({ type }) => type === "block");
    const isSimple = !holdsStatements(node);
    const last = isSimple
      ? node.endLine
      : (node.children.findLast(({ end }) => body && end <= body.start)?.endLine ?? 0);
    for (let line = node.line + 1; line <= last; line++) continued.add(line);
    if (!isSimple) {
      for (const child of node.children) if (!body || child.start >= body.start) pending.push(child);
    } else if (last > node.line) {
      for (const call of node.find("call").filter(isListedCall)) continued.delete(call.line);
    }
  }
  return continued;
}

const NEVER_FAILS = /^(global|nonlocal|pass|break|continue|raise|future_import|try)_statement$|_definition$|_clause$/;

/** The statement, or the `elif`, that a node belongs to, if there is anything in it to run. A `raise` is meant not to. */
export function executedStatementOf(node: PlainNode | undefined): PlainNode | undefined {
  const isWhole = node?.is("elif_clause", "except_clause", "case_clause") || node?.parent?.is("block", "module");
  if (!node || !isWhole) return node && executedStatementOf(node.parent);
  const isConstant = node.is("expression_statement") && node.children[0]?.is("string", "ellipsis");
  return node.is("elif_clause") || !(isConstant || NEVER_FAILS.test(node.type)) ? node : undefined;
}
