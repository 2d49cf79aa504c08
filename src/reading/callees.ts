/** Which of the project's functions a call runs. */

import { bindingsOf, decoratorNames } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { scopeOf } from "../python/scopes.ts";
import { fileOf } from "../python/source-file.ts";
import { ancestry } from "../values/classes.ts";
import type { Evaluator } from "../values/evaluator.ts";
import { type Place, type ProjectInstance, TORCH_MODULE, type Value } from "../values/value.ts";
import { nameOf } from "./earlier.ts";
import { mayBeLibrary } from "./exports.ts";
import type { Fault } from "./fault.ts";
import { isRewritten, projectAncestry } from "./members.ts";

export interface Callee extends Pick<Fault, "member" | "needsOrigin"> {
  definition: PlainNode;
  /** Whether Python passes the first parameter. */
  isBound: boolean;
}

const KEEPS_SIGNATURE =
  /^(staticmethod|classmethod|no_grad|enable_grad|inference_mode|autocast|compact|override|ignore|export)$/;

/** Whether the class is built and searched in the plain way. The evaluator does not order a diamond as Python does. */
export function isPlainClass(evaluator: Evaluator, place: Place): boolean {
  const classes = projectAncestry(evaluator, place).map(({ node }) => node);
  const isOdd = (node: PlainNode): boolean =>
    isRewritten(node) || fileOf(node).scopes.boundIn(node, "__new__").length > 0;
  return new Set(classes).size === classes.length && !classes.some(isOdd);
}

/** An annotation is only a claim, where `self` is sure to be of its class or a subclass. */
export function isOnlyAnnotated(instance: ProjectInstance, written: PlainNode | undefined): boolean {
  return !instance.exact && written?.text !== "self";
}

function method(evaluator: Evaluator, owner: Value & Place, name: string, written?: PlainNode): Callee | undefined {
  const found = evaluator.member(owner, name);
  if (found?.kind !== "projectFunction" || nameOf(found.node) !== name || !isPlainClass(evaluator, owner))
    return undefined;
  if (!scopeOf(found.node).is("class_definition")) return undefined;
  const decorators = decoratorNames(found.node);
  const isBound =
    owner.kind === "projectClass" ? decorators.includes("classmethod") : !decorators.includes("staticmethod");
  if (owner.kind !== "projectInstance") return { definition: found.node, isBound };
  return { definition: found.node, isBound, member: { of: owner, name }, needsOrigin: isOnlyAnnotated(owner, written) };
}

function calledInstance(evaluator: Evaluator, instance: ProjectInstance, written: PlainNode): Callee | undefined {
  const order = ancestry(evaluator, instance);
  const hasOwn = projectAncestry(evaluator, instance).some(
    ({ file, node }) => file.scopes.boundIn(node, "__call__").length > 0,
  );
  if (hasOwn) return method(evaluator, instance, "__call__", written);
  const isModule = order.some((each) => typeof each === "string" && evaluator.api.lineage(each).includes(TORCH_MODULE));
  return isModule && !order.includes(undefined) ? method(evaluator, instance, "forward", written) : undefined;
}

function resolve(evaluator: Evaluator, target: PlainNode): Callee | undefined {
  const file = fileOf(target);
  const value = evaluator.value(file, target);
  if (!value || !("node" in value) || mayBeLibrary(evaluator.surroundings.tree, target)) return undefined;
  if (value.kind === "projectInstance") return calledInstance(evaluator, value, target);
  if (value.kind === "projectClass") {
    const built = method(evaluator, value, "__init__");
    // A dataclass writes a constructor of its own over an inherited one.
    const isReplaced = projectAncestry(evaluator, value).some(({ node }) => decoratorNames(node).includes("dataclass"));
    return built && !isReplaced ? { ...built, isBound: true } : undefined;
  }
  if (value.kind !== "projectFunction") return undefined;
  const owner = evaluator.value(file, target.child("object"));
  if (owner && "node" in owner)
    return method(evaluator, owner, target.child("attribute")?.text ?? "", target.child("object"));
  return scopeOf(value.node).is("class_definition") ? undefined : { definition: value.node, isBound: false };
}

export function calleeAt(evaluator: Evaluator, call: PlainNode): Callee | undefined {
  const target = call.child("function");
  const callee = target && resolve(evaluator, target);
  return callee && decoratorNames(callee.definition).every((name) => KEEPS_SIGNATURE.test(name)) ? callee : undefined;
}

/** The statements that made a variable, or an attribute of `self`, what it is. */
export function sourcesOf(node: PlainNode | undefined): PlainNode[] {
  if (!node?.is("attribute"))
    return node ? bindingsOf(node).flatMap((each) => (each.kind === "definition" ? [] : [each.node])) : [];
  const stores = fileOf(node).scopes.attributeStores.get(node.child("attribute")?.text ?? "") ?? [];
  const own = stores.filter(({ owner }) => owner.above("class_definition") === node.above("class_definition"));
  return [...own.map(({ owner }) => owner), ...sourcesOf(node.child("object"))];
}
