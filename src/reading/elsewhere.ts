/** Searches the rest of the project for what would put a member right: a subclass, or a store from outside. */

import { argumentsOf, calledName } from "../python/call-arguments.ts";
import { literalOf } from "../python/constants.ts";
import { parametersOf } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { SourceFile } from "../python/source-file.ts";
import { ancestry } from "../values/classes.ts";
import type { Evaluator } from "../values/evaluator.ts";
import type { Place } from "../values/value.ts";
import { nameOf } from "./earlier.ts";
import type { Fault } from "./fault.ts";
import { mayHave, membersOf, prefixOf, projectAncestry, registeredName } from "./members.ts";
import type { Side } from "./side.ts";

const MOST_FILES = 40;
const HOLDERS = ["argument_list", "keyword_argument", "pair", "list", "tuple", "assignment", "default_parameter"];

export class TooManyFiles extends Error {}

/** The pattern only spares parsing the files that cannot matter. */
async function filesWith({ project }: Side, word: string, pattern: RegExp): Promise<SourceFile[]> {
  const paths: string[] = [];
  for (const path of await project.tree.mentioning([word])) {
    if (pattern.test((await project.tree.text(path)) ?? "")) paths.push(path);
  }
  if (paths.length > MOST_FILES) throw new TooManyFiles(`more than ${MOST_FILES} files may set or override it`);
  return (await Promise.all(paths.map((path) => project.file(path)))).filter((file) => file !== undefined);
}

const isSame = (a: PlainNode, b: PlainNode): boolean => a.path === b.path && a.start === b.start;

/** The objects on which a file sets the name, other than a class's own `self`. */
function ownersOfStores(file: SourceFile, name: string, computed: boolean): PlainNode[] {
  const stored = (file.scopes.attributeStores.get(name) ?? []).map(({ owner }) => owner);
  const registered = file.nodes.flatMap((call) => {
    const label = call.is("call") ? registeredName(call) : undefined;
    const literal = label && literalOf(label);
    if (!label || (typeof literal === "string" ? literal !== name : !computed || !name.startsWith(prefixOf(label))))
      return [];
    return (
      (calledName(call) === "setattr" ? argumentsOf(call).positional[0] : call.child("function")?.child("object")) ?? []
    );
  });
  const isOwn = (owner: PlainNode): boolean => owner.text === "self" && !!owner.above("class_definition");
  return [...stored, ...registered].filter(
    (owner) => !isOwn(owner) && !owner.parent?.parent?.is("augmented_assignment"),
  );
}

function mayBe(evaluator: Evaluator, file: SourceFile, owner: PlainNode, of: Place): boolean {
  const value = evaluator.value(file, owner);
  if (value?.kind !== "projectInstance") return value?.kind !== "instance" || !value.exact;
  const isBelow = (a: Place, b: Place): boolean =>
    projectAncestry(evaluator, a).some(({ node }) => isSame(node, b.node));
  return isBelow(value, of) || isBelow(of, value);
}

async function isSetFromOutside(side: Side, of: Place, name: string, site: PlainNode): Promise<boolean> {
  const storing = await filesWith(
    side,
    name,
    new RegExp(`(?<!\\bself)\\.${name}\\s*(,.*|:.*)?=(?!=)|["']${name}["']\\s*,|^def .*\\(self`, "m"),
  );
  const here = await side.project.file(site.path);
  for (const file of new Set([...(here ? [here] : []), of.file, ...storing])) {
    const owners = ownersOfStores(file, name, file === here || file === of.file);
    if (
      owners.length > 0 &&
      (await side.evaluate(file, (evaluator) => owners.some((owner) => mayBe(evaluator, file, owner, of))))
    )
      return true;
  }
  return false;
}

/** By name, so a namesake's subclasses count too. */
async function subclassesOf(side: Side, start: Place): Promise<Place[]> {
  const found = [start];
  for (const { node: parent } of found) {
    const name = nameOf(parent);
    for (const file of await filesWith(side, name, new RegExp(`class \\w+\\s*\\([^)]*\\b${name}\\b|\\b${name} as `))) {
      const aliases = [name, ...file.scopes.imports.filter(({ member }) => member === name).map((each) => each.name)];
      const inherits = (node: PlainNode): boolean =>
        node.is("class_definition") &&
        !!node
          .child("superclasses")
          ?.find("identifier")
          .some(({ text }) => aliases.includes(text));
      const fresh = file.nodes.filter((node) => inherits(node) && !found.some((each) => isSame(each.node, node)));
      found.push(...fresh.map((node) => ({ file, node })));
      if (found.length > MOST_FILES)
        throw new TooManyFiles(`more than ${MOST_FILES} subclasses may set or override it`);
    }
  }
  return found.slice(1);
}

/** An idle parameter has a purpose if the function stands in for others: one of those takes it, or it is passed around. */
async function hasPurpose(side: Side, idle: NonNullable<Fault["idle"]>, node: PlainNode): Promise<boolean> {
  const { name } = idle;
  if (idle.kind === "member") {
    const readers = await filesWith(side, name, new RegExp(`\\.${name}\\b|["']${name}["']`));
    return readers.some(({ path }) => path !== node.path);
  }
  const naming = new RegExp(`\\b${idle.of}\\b`);
  const isFellow = (other: PlainNode): boolean =>
    other.is("function_definition") &&
    !(other.path === node.path && other.contains(node)) &&
    parametersOf(other).includes(name) &&
    !naming.test(other.text);
  const isPassed = (other: PlainNode): boolean =>
    other.is("identifier") && other.text === idle.of && !!other.parent?.is(...HOLDERS) && other.field !== "name";
  if ((await filesWith(side, name, /def /)).some((file) => file.nodes.some(isFellow))) return true;
  return (await filesWith(side, idle.of, naming)).some((file) =>
    file.nodes.some((each) => isPassed(each) && !isOwnName(each)),
  );
}

/** As in `super(Net, self)`, or among a class's bases. */
const isOwnName = ({ parent }: PlainNode): boolean =>
  parent?.field === "superclasses" || /^(super|isinstance)$/.test(calledName(parent?.parent));

export async function isSuppliedElsewhere(side: Side, { member, idle, rule, node }: Fault): Promise<boolean> {
  if (idle)
    return hasPurpose(side, idle, node).catch((error) =>
      error instanceof TooManyFiles ? true : Promise.reject(error),
    );
  if (!member) return false;
  const { of, name } = member;
  if (await isSetFromOutside(side, of, name, node)) return true;
  for (const subclass of of.exact ? [] : await subclassesOf(side, of)) {
    const supplies = (evaluator: Evaluator): boolean => {
      if (rule === "missing-attribute") return mayHave(evaluator, subclass, name, true);
      const order = ancestry(evaluator, subclass);
      const below = order.slice(
        0,
        order.findIndex((each) => typeof each === "object" && isSame(each.node, of.node)),
      );
      return below.some((each) => typeof each !== "object" || membersOf(each.node).named.has(name));
    };
    if (await side.evaluate(subclass.file, supplies)) return true;
  }
  return false;
}
