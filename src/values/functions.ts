import { argumentsOf, callOf } from "../python/call-arguments.ts";
import { decoratorNames } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { type Binding, scopeOf } from "../python/scopes.ts";
import { referencesTo, type SourceFile } from "../python/source-file.ts";
import type { Evaluator } from "./evaluator.ts";
import { matchSignature } from "./signatures.ts";
import { agreed, inexact, isArray, type Place, TENSOR, type Value } from "./value.ts";

export function decoratorsOf(definition: PlainNode): string {
  const { parent } = definition;
  return parent?.type === "decorated_definition" ? parent.source.slice(parent.start, definition.start) : "";
}

/** The class of which a function is a method that takes an instance. */
function classOfMethod(definition: PlainNode): PlainNode | undefined {
  const scope = scopeOf(definition);
  const isPlain = !/staticmethod|classmethod/.test(decoratorsOf(definition));
  const takesClass = /^__(new|init_subclass|class_getitem)__$/.test(definition.child("name")?.text ?? "");
  return scope.type === "class_definition" && definition.type !== "lambda" && isPlain && !takesClass
    ? scope
    : undefined;
}

/** An instance of the class that an annotation names, through `Optional` too. */
function annotatedValue(evaluator: Evaluator, file: SourceFile, annotation: PlainNode | undefined): Value | undefined {
  let node = annotation?.children[0];
  if (node && /^(typing\.)?Optional\[/.test(node.text))
    node = node.type === "generic_type" ? node.children[1]?.children[0] : node.children[1];
  else if (node?.type === "binary_operator" && node.children[1]?.type === "none") node = node.children[0];
  const named = evaluator.value(file, node);
  if (named?.kind === "class") return { kind: "instance", scope: named.scope, exact: false };
  return named?.kind === "projectClass" ? { ...named, kind: "projectInstance", exact: false } : undefined;
}

/** The arguments of a call of one of the project's functions, by parameter; nothing if some cannot be placed. */
export function passedArguments(definition: Place, call: PlainNode): Map<Binding, PlainNode | undefined> | undefined {
  const nodes = (definition.node.child("parameters")?.children ?? []).slice(classOfMethod(definition.node) ? 1 : 0);
  const parameters = nodes.map((node) => /^(\*{0,2}\w*|\/)/.exec(node.text)?.[0] || node.text);
  const given = argumentsOf(call);
  const { bound, unknown, surplus } = matchSignature({ parameters }, given);
  if (given.spread || unknown.length + surplus.length > 0) return undefined;
  const bindings = definition.file.scopes
    .allIn(definition.node)
    .filter(({ kind, node }) => kind === "parameter" && nodes.includes(node));
  return new Map(bindings.map((binding) => [binding, bound.get(binding.name)]));
}

/** The object that every call in the file passes. Callers elsewhere may pass a subclass. */
function passedByEveryCall(
  evaluator: Evaluator,
  file: SourceFile,
  definition: PlainNode,
  binding: Binding,
): Value | undefined {
  if (scopeOf(definition) !== file.root) return undefined;
  const value = agreed(referencesTo(file, definition.child("name")?.text ?? ""), (reference) => {
    const call = callOf(reference);
    return evaluator.value(file, call && passedArguments({ file, node: definition }, call)?.get(binding));
  });
  return value?.kind === "instance" || value?.kind === "projectInstance" ? inexact(value) : undefined;
}

const TAKES_ONLY_TENSORS = /^torch\.nn\.(functional|Linear|Conv\dd|\w+Norm\w*|Embedding|\w+Pool\dd)$/;

/** Whether the function always hands this parameter to an operation that takes nothing but a tensor. */
function isFedToTorch(evaluator: Evaluator, file: SourceFile, definition: PlainNode, binding: Binding): boolean {
  if (definition.child("name")?.text !== "forward") return false;
  const uses = referencesTo(file, binding.name, definition).filter((use) => use.parent?.type === "argument_list");
  return uses.some((use) => {
    const isAlways =
      use.above("function_definition", "if_statement", "conditional_expression", "try_statement") === definition;
    if (
      !isAlways ||
      use !== use.parent?.children[0] ||
      !file.scopes.reaching(binding.name, use).every((each) => each === binding)
    )
      return false;
    const callee = evaluator.value(file, use.parent.parent?.child("function"));
    return (callee?.kind === "function" || callee?.kind === "instance") && TAKES_ONLY_TENSORS.test(callee.scope);
  });
}

export function parameterValue(evaluator: Evaluator, file: SourceFile, binding: Binding): Value | undefined {
  const { node, name, annotation } = binding;
  const definition = node.parent?.parent;
  if (evaluator.passed.has(node) || !definition) return evaluator.passed.get(node);
  const owner = node === node.parent?.children[0] ? classOfMethod(definition) : undefined;
  if (owner) return { kind: "projectInstance", file, node: owner, exact: false };
  // Code that asks what it was given expects more than one type.
  if (new RegExp(`(isinstance|hasattr|type|is_\\w+)\\(\\s*${name}\\b`).test(definition.text)) return undefined;
  const stated = annotation
    ? annotatedValue(evaluator, file, annotation)
    : passedByEveryCall(evaluator, file, definition, binding);
  return (!stated || isArray(stated)) && isFedToTorch(evaluator, file, definition, binding)
    ? { kind: "instance", scope: TENSOR, exact: true }
    : stated;
}

const KEEPS_RESULT = /^(staticmethod|classmethod|no_grad|inference_mode)$/;

export function returnValue(evaluator: Evaluator, { file, node }: Place): Value | undefined {
  return evaluator.once(node, () => {
    const body = node.child("body");
    if (!body || !decoratorNames(node).every((name) => KEEPS_RESULT.test(name)) || node.text.startsWith("async"))
      return undefined;
    const own = body
      .descendants()
      .filter((each) => /^(return_statement|yield)$/.test(each.type) && scopeOf(each) === node);
    if (own.some(({ type }) => type === "yield")) return undefined;
    const value = agreed(own, (statement) => evaluator.value(file, statement.children[0]));
    // A subclass may override a method.
    if (value?.kind === "constant" && scopeOf(node) !== file.root) return undefined;
    return value ?? annotatedValue(evaluator, file, node.child("return_type"));
  });
}
