/** Getting from a line to its syntax, however the statement is laid out. */
import type { PlainNode } from "./plain-tree.ts";

const holdsStatements = (node: PlainNode): boolean =>
  node.is("module", "block", "decorated_definition") || node.children.some(({ type }) => type === "block");

export function statementOf(node: PlainNode): PlainNode {
  return !node.parent || node.parent.is("block", "module") ? node : statementOf(node.parent);
}

/** The nodes of the simple statements, and of the headers of the compound ones, that have a part on the line. */
export function nodesOnLine(node: PlainNode, line: number): PlainNode[] {
  if (node.endLine < line || node.line > line) return [];
  return holdsStatements(node) ? node.children.flatMap((child) => nodesOnLine(child, line)) : node.descendants();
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

/** One of several calls that are listed together, as the layers of a `Sequential` are. */
function isListedCall(node: PlainNode): boolean {
  const siblings = node.parent?.is("argument_list", "list") ? node.parent.children : [];
  return node.is("call") && siblings.filter((each) => each.is("call")).length > Math.max(1, siblings.length / 2);
}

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
    if (!isSimple) pending.push(...node.children.filter((child) => !body || child.start >= body.start));
    else if (last > node.line) for (const call of node.find("call").filter(isListedCall)) continued.delete(call.line);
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
