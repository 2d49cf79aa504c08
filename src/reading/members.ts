/** Which attributes the project's classes give their instances. */

import { argumentsOf, calledName } from "../python/call-arguments.ts";
import { literalOf } from "../python/constants.ts";
import { decoratorNames, usesOf } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { fileOf } from "../python/source-file.ts";
import { ancestry } from "../values/classes.ts";
import { libraryOf } from "../values/database/library.ts";
import type { Evaluator } from "../values/evaluator.ts";
import type { Place } from "../values/value.ts";

export interface Members {
  /** Each name with the first place that sets it. */
  named: Map<string, PlainNode>;
  /** How the names that are computed begin; the empty string stands for any name. */
  prefixes: string[];
}

const REGISTERS = /^(register_(buffer|parameter|module)|add_module|__setattr__|setattr)$/;
const KEEPS_CLASS = /^(dataclass|final|total_ordering|register\w*|add_\w*docstrings?|auto_docstring)$/;
/** The database has every public attribute of these. Other classes may make some from their arguments. */
const FULLY_KNOWN =
  /^(torch\.(nn\.(Module|Linear|Conv\w+|Embedding|\w+Norm\w*)|optim\.Optimizer|utils\.data\.(Iterable)?Dataset)|\w*lightning\.Lightning(Data)?Module|keras\.(Model|Layer)|flax\.(linen|nnx)\.Module|transformers\.PreTrainedModel)$/;

/** The argument that names the attribute, in a call that sets one. */
export function registeredName(call: PlainNode): PlainNode | undefined {
  const called = calledName(call);
  if (!REGISTERS.test(called)) return undefined;
  const { positional, keywords } = argumentsOf(call);
  const takesOwner = called === "setattr" || (called === "__setattr__" && positional.length > 2);
  return positional[takesOwner ? 1 : 0] ?? keywords.find(({ name }) => name === "name")?.value ?? call;
}

export function prefixOf(name: PlainNode): string {
  const first = name.find("string").find(({ start }) => start === name.start);
  return (first && /^\w*["']+(\w*)/.exec(first.text)?.[1]) ?? "";
}

/** Whether the class can be made to behave otherwise than its body says. */
export function isRewritten(definition: PlainNode): boolean {
  const keywords = definition.child("superclasses")?.children.filter((each) => each.is("keyword_argument")) ?? [];
  return (
    keywords.some(({ text }) => !text.endsWith("ABCMeta")) ||
    !decoratorNames(definition).every((name) => KEEPS_CLASS.test(name))
  );
}

const known = new WeakMap<PlainNode, Members>();

/** What one class sets, without its bases. */
export function membersOf(definition: PlainNode): Members {
  const remembered = known.get(definition);
  if (remembered) return remembered;
  const { scopes } = fileOf(definition);
  const named = new Map(scopes.allIn(definition).map(({ name, node }) => [name, node]));
  const isOpen = named.has("__getattr__") || named.has("__getattribute__") || isRewritten(definition);
  const members: Members = { named, prefixes: isOpen ? [""] : [] };
  const add = (name: string, node: PlainNode): unknown => named.has(name) || named.set(name, node);
  for (const node of definition.find("attribute", "call")) {
    if (node.is("attribute")) {
      const name = node.child("attribute")?.text ?? "";
      const isOwn = /^(self|cls)$/.test(node.child("object")?.text ?? "");
      if (isOwn && scopes.targets.has(node) && !node.parent?.is("augmented_assignment", "delete_statement"))
        add(name, node);
      if (
        isOwn &&
        /^(__dict__|__class__|_modules|_parameters|_buffers)$/.test(name) &&
        node.parent?.child("attribute")?.text !== "__name__"
      )
        members.prefixes.push("");
      continue;
    }
    if (node.text === "vars(self)") members.prefixes.push("");
    const name = registeredName(node);
    const literal = name && literalOf(name);
    if (typeof literal === "string") add(literal, node);
    else if (name) members.prefixes.push(prefixOf(name));
  }
  known.set(definition, members);
  return members;
}

/** Whether a call hands the object, as it is written, to code that may set anything on it. */
export function handsOut(evaluator: Evaluator, call: PlainNode, written: string): boolean {
  const { positional, keywords } = argumentsOf(call);
  const given = [...positional, ...keywords.map(({ value }) => value)];
  const isGiven =
    given.some(({ text }) => text === written || text === "locals()") || calledName(call) === "store_attr";
  if (!isGiven || /^(super|type|isinstance|len|(has|get|set)attr|print|__init__)$/.test(calledName(call))) return false;
  const callee = evaluator.value(fileOf(call), call.child("function"));
  if (callee?.kind !== "projectFunction") return true;
  return callee.node.find("call").some(registeredName) || /__(dict|class)__/.test(callee.node.text);
}

function isHandedOut(evaluator: Evaluator, { file, node }: Place): boolean {
  const builders = ["__init__", "__post_init__", "setup"].flatMap((name) => file.scopes.boundIn(node, name));
  return builders.some((builder) => builder.node.find("call").some((call) => handsOut(evaluator, call, "self")));
}

function libraryMayHave({ api }: Evaluator, scope: string, name: string, wasOwn: boolean): boolean {
  if (!FULLY_KNOWN.test(scope) || (name.startsWith("_") && !wasOwn) || api.member(scope, name) !== "absent")
    return true;
  return api.history(libraryOf(scope), (then) => typeof then.member(scope, name) === "object").before.length > 0;
}

export function projectAncestry(evaluator: Evaluator, start: Place): Place[] {
  return ancestry(evaluator, start).filter((each) => typeof each === "object");
}

function mayGive(evaluator: Evaluator, place: Place, name: string): boolean {
  const { named, prefixes } = membersOf(place.node);
  return named.has(name) || prefixes.some((prefix) => name.startsWith(prefix)) || isHandedOut(evaluator, place);
}

/** False only if nothing in the class or above it can set the name. `wasOwn`: the project set it before the change. */
export function mayHave(evaluator: Evaluator, start: Place, name: string, wasOwn = false): boolean {
  if (membersOf(start.node).named.has(name)) return true;
  return ancestry(evaluator, start).some((each) => {
    if (each === undefined) return true;
    return typeof each === "string" ? libraryMayHave(evaluator, each, name, wasOwn) : mayGive(evaluator, each, name);
  });
}

/** Whether only code that spells the name out can read such an attribute: no library does, and nothing computes it. */
export function isClosedTo(evaluator: Evaluator, start: Place, name: string): boolean {
  return ancestry(evaluator, start).every((each) => {
    if (typeof each !== "object") return !!each && !libraryMayHave(evaluator, each, name, true);
    const computes = each.node.find("call").some((call) => /^(getattr|vars|asdict|fields)$/.test(calledName(call)));
    return !computes && !membersOf(each.node).prefixes.includes("") && !isHandedOut(evaluator, each);
  });
}

/** The constructor, if it takes the name and never reads it. Not even an unknown base can then have stored it. */
export function ignoringConstructor(evaluator: Evaluator, start: Place, name: string): PlainNode | undefined {
  const { scopes } = start.file;
  const builder = scopes.boundIn(start.node, "__init__").at(-1)?.node;
  const parameter = builder && scopes.boundIn(builder, name).find(({ kind }) => kind === "parameter");
  if (!parameter || decoratorNames(builder).length > 0) return undefined;
  const readsFrame = builder
    .find("call")
    .some((call) => /hyperparameters|^(locals|vars|currentframe)$/.test(calledName(call)));
  const isGiven = ancestry(evaluator, start).some((each) =>
    typeof each === "string" ? evaluator.api.member(each, name) !== "absent" : each && mayGive(evaluator, each, name),
  );
  return readsFrame || isGiven || usesOf(parameter).length > 0 ? undefined : builder;
}
