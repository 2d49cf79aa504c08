import { argumentsOf } from "../python/call-arguments.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { Evaluator } from "./evaluator.ts";
import { decoratorsOf } from "./functions.ts";
import { libraryMember } from "./library-values.ts";
import { agreed, type Place, type ProjectInstance, type Value } from "./value.ts";

const ADDS_NOTHING = /^(object|(abc\.)?ABC|(typing\.)?Generic\[.*)$/s;
const LONGEST_LINEAGE = 12;

/** A project's class and those above it in lookup order, ending where that is not known. A string is a library's. */
export function ancestry(evaluator: Evaluator, start: Place, depth = 0): (Place | string | undefined)[] {
  const written = start.node.child("superclasses")?.children ?? [];
  const bases = written.filter((base) => base.type !== "keyword_argument" && !ADDS_NOTHING.test(base.text));
  const above = bases.flatMap((base) => {
    const value = depth < LONGEST_LINEAGE ? evaluator.value(start.file, base) : undefined;
    if (value?.kind === "projectClass") return ancestry(evaluator, value, depth + 1);
    return [value?.kind === "class" ? value.scope : undefined];
  });
  // A base that several share is looked up after all of them.
  return [start, ...above.filter((each, index) => each === undefined || above.lastIndexOf(each) === index)];
}

export function libraryBases(evaluator: Evaluator, start: Place): string[] {
  return ancestry(evaluator, start).filter((each) => typeof each === "string");
}

function storedValues({ file, node }: Place, name: string): (PlainNode | undefined)[] {
  const stores = file.scopes.attributeStores.get(name) ?? [];
  return stores.filter(({ owner }) => owner.text === "self" && node.contains(owner)).map(({ value }) => value);
}

const dynamic = new WeakMap<PlainNode, boolean>();

function isDynamic(node: PlainNode): boolean {
  if (!dynamic.has(node)) dynamic.set(node, /__getattr__|setattr\(\s*self|metaclass/.test(node.text));
  return dynamic.get(node) === true;
}

/** Whether one of the project's classes in the ancestry, or an unknown one, may define the name. */
export function mayDefine(evaluator: Evaluator, start: Place, name: string): boolean {
  return ancestry(evaluator, start).some((each) => {
    if (typeof each === "string") return false;
    if (!each || isDynamic(each.node)) return true;
    return each.file.scopes.boundIn(each.node, name).length + storedValues(each, name).length > 0;
  });
}

export function projectMember(evaluator: Evaluator, owner: Place & Value, name: string): Value | undefined {
  const value = lookUp(evaluator, owner, name);
  if (value?.kind !== "constant") return value;
  // An instance that was not seen being built may have been given another value.
  const isSettled =
    owner.kind === "projectInstance"
      ? owner.fields !== undefined || evaluator.passed.size > 0 || isSetInMethod(owner, name)
      : true;
  return isSettled ? { ...value, through: [...value.through, name] } : undefined;
}

function isSetInMethod(owner: Place, name: string): boolean {
  return storedValues(owner, name).length > 0;
}

function lookUp(evaluator: Evaluator, owner: Place & Value, name: string): Value | undefined {
  if (owner.kind === "projectInstance" && owner.fields?.has(name)) return owner.fields.get(name);
  const order = ancestry(evaluator, owner).slice(owner.kind === "super" ? 1 : 0);
  for (const [index, each] of order.entries()) {
    if (each === undefined) return undefined;
    if (typeof each === "string") {
      if (evaluator.api.member(each, name) === "absent") continue;
      // With several bases, a cooperative `__init__` hands arguments on to the next.
      if (owner.kind === "projectClass" || (name === "__init__" && index < order.length - 1)) return undefined;
      const exact = owner.kind === "super" || (owner.kind === "projectInstance" && (owner.exact || name !== "forward"));
      return libraryMember(
        evaluator.api,
        { kind: "instance", scope: each, exact },
        name,
        owner.kind === "super" ? undefined : owner,
      );
    }
    const { file, node } = each;
    const stored = owner.kind === "projectInstance" ? storedValues(each, name) : [];
    const bindings = file.scopes.boundIn(node, name);
    if (stored.length + bindings.length === 0) continue;
    if (bindings.some((binding) => /property/.test(decoratorsOf(binding.node)))) return undefined;
    const isField = /dataclass/.test(decoratorsOf(node)) && !(owner.kind === "projectInstance" && owner.fields);
    if (isField && owner.kind !== "projectClass" && bindings.some(({ annotation }) => annotation)) return undefined;
    const values = [
      ...stored.map((value) => () => evaluator.value(file, value)),
      ...bindings.map((binding) => () => evaluator.binding(file, binding)),
    ];
    return agreed(values, (value) => value());
  }
  return undefined;
}

export function constructed(evaluator: Evaluator, { file, node }: Place, call: Place): ProjectInstance | undefined {
  if (file.scopes.boundIn(node, "__new__").length > 0) return undefined;
  const instance: ProjectInstance = { kind: "projectInstance", file, node, exact: true };
  const { positional, keywords, spread } = argumentsOf(call.node);
  const isPlainDataclass = /dataclass/.test(decoratorsOf(node)) && !node.child("superclasses");
  if (!isPlainDataclass || spread || /setattr|__dict__/.test(node.text)) return instance;
  const names = file.scopes.allIn(node).flatMap(({ name, annotation }) => (annotation ? [name] : []));
  const given = [...positional.map((value, index) => ({ name: names[index] ?? "", value })), ...keywords];
  const kept = ({ name, value }: (typeof given)[number]): Value | undefined =>
    isSetInMethod(instance, name) ? undefined : evaluator.value(call.file, value);
  return { ...instance, fields: new Map(given.map((each) => [each.name, kept(each)])) };
}
