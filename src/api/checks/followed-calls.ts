import type { PlainNode } from "../../python/plain-tree.ts";
import { scopeOf } from "../../python/scopes.ts";
import { Evaluator } from "../../values/evaluator.ts";
import { passedArguments } from "../../values/functions.ts";
import type { Place, Value } from "../../values/value.ts";
import type { Fault } from "../fault.ts";
import { libraryCall } from "./calls.ts";
import { checkConstraints } from "./constraints/check.ts";
import { checkOptions } from "./options.ts";

const DEEPEST = 4;
const MOST_CALLS = 40;

function runsAlways(call: PlainNode, definition: PlainNode): boolean {
  const branch = call.above(
    "if_statement",
    "conditional_expression",
    "boolean_operator",
    "match_statement",
    "lambda",
    "function_definition",
  );
  const leavesFirst = definition
    .child("body")
    ?.children.some((each) => each.end <= call.start && /\breturn\b/.test(each.text));
  return branch === definition && !leavesFirst;
}

function definitionCalled(evaluator: Evaluator, { file, node }: Place): Place | undefined {
  const callee = evaluator.value(file, node.child("function"));
  const definition = callee?.kind === "projectClass" ? evaluator.member(callee, "__init__") : callee;
  if (definition?.kind !== "projectFunction" || definition.node.parent?.type === "decorated_definition")
    return undefined;
  const isConstructor = definition.node.child("name")?.text === "__init__";
  const isExplicit = callee?.kind === "projectFunction" && isConstructor && !node.text.startsWith("super(");
  return !isExplicit && (isConstructor || scopeOf(definition.node) === definition.file.root) ? definition : undefined;
}

function carriesConstants(value: Value | undefined): boolean {
  return value?.kind === "constant" || (value?.kind === "projectInstance" && value.fields !== undefined);
}

/** Follows a call into the project's own constructor or function, to check the constants that reach a library. */
export function checkFollowedCall(
  evaluator: Evaluator,
  call: Place,
  depth = 0,
  budget = { calls: MOST_CALLS },
): Fault[] {
  const definition = depth < DEEPEST && budget.calls > 0 ? definitionCalled(evaluator, call) : undefined;
  const given = definition && passedArguments(definition, call.node);
  if (!definition || !given) return [];
  const { file, node } = definition;
  const passed = new Map<PlainNode, Value | undefined>();
  for (const [parameter, argument] of given) {
    const value = argument ? evaluator.value(call.file, argument) : evaluator.value(file, parameter.value);
    passed.set(parameter.node, carriesConstants(value) ? value : undefined);
  }
  if (![...passed.values()].some(Boolean)) return [];
  budget.calls--;
  const inner = new Evaluator(evaluator.surroundings, passed);
  const calls = node.descendants().filter((each) => each.type === "call" && runsAlways(each, node));
  return calls.flatMap((each) => {
    const place = { file, node: each };
    const known = libraryCall(inner, place);
    return known
      ? [...checkOptions(inner, known), ...checkConstraints(inner, known)]
      : checkFollowedCall(inner, place, depth + 1, budget);
  });
}
