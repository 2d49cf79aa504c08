/** Whether an expression is a tuple, and how long. */

import { bindingsOf } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { fileOf } from "../python/source-file.ts";
import type { Evaluator } from "../values/evaluator.ts";
import { type Callee, calleeAt } from "./callees.ts";
import { nameOf } from "./earlier.ts";

const DEEPEST = 4;

export const isTuple = (node: PlainNode): boolean =>
  node.is("tuple", "expression_list") && !node.children.some(({ type }) => type.includes("splat"));

const returned = new WeakMap<PlainNode, PlainNode[]>();

/** The expressions that a function returns. Nothing for a generator or a coroutine. */
export function returnedBy(definition: PlainNode): PlainNode[] {
  const known = returned.get(definition);
  if (known) return known;
  const own = definition
    .find("return_statement", "yield")
    .filter((each) => each.above("function_definition") === definition);
  const isPlain = !definition.source.startsWith("async", definition.start) && !own.some((each) => each.is("yield"));
  const found = isPlain ? own.flatMap(({ children }) => children.flatMap(branchesOf)) : [];
  returned.set(definition, found);
  return found;
}

function branchesOf(node: PlainNode): PlainNode[] {
  if (node.is("parenthesized_expression")) return node.children.flatMap(branchesOf);
  return node.is("conditional_expression") ? node.children.filter((_, at) => at !== 1).flatMap(branchesOf) : [node];
}

export interface Result {
  /** The expression that gives it, followed through variables and the project's functions. */
  node: PlainNode;
  /** The calls on the way, outermost first. */
  through: Callee[];
}

/** Every expression that a value may come from. */
export function resultsAt(evaluator: Evaluator, node: PlainNode, through: Callee[] = [], depth = 0): Result[] {
  const follow = (nodes: PlainNode[], path: Callee[]): Result[] =>
    nodes.flatMap((each) => resultsAt(evaluator, each, path, depth + 1));
  if (depth < DEEPEST && node.is("call")) {
    const callee = calleeAt(evaluator, node);
    const results = callee && nameOf(callee.definition) !== "__init__" ? returnedBy(callee.definition) : [];
    if (callee && results.length > 0) return follow(results, [...through, callee]);
  } else if (depth < DEEPEST && node.is("identifier") && !fileOf(node).scopes.targets.has(node)) {
    const values = bindingsOf(node).map(({ kind, value }) => (kind === "assignment" ? value : undefined));
    const known = values.filter((value) => value !== undefined);
    const results = known.length === values.length ? follow(known.flatMap(branchesOf), through) : [];
    // A variable that holds no tuple stays as it is written, to be compared with what base returned.
    if (results.some((each) => isTuple(each.node) || (each.through.length > through.length && through.length === 0)))
      return results;
  }
  return [{ node, through }];
}
