/** What a name could stand for at a place: a variable, an attribute of `self`, or a field of a configuration. */
import { bindingsOf, classSets } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { fileOf } from "../../../python/source-file.ts";
import { only } from "../../strategy.ts";

function isVariable(name: string, at: PlainNode): boolean {
  const bindings = fileOf(at).scopes.reaching(name, at);
  return bindings.length > 0 && bindings.every(({ kind }) => kind !== "import" && kind !== "definition");
}

const isOwn = (name: string, at: PlainNode): boolean => isVariable("self", at) && classSets(at, name);

/** Only where the file reads that field of one object, which is in reach too. */
function fieldNamed(name: string, at: PlainNode): string | undefined {
  const owners = fileOf(at)
    .nodes.filter((node) => node.is("attribute") && node.child("attribute")?.text === name)
    .flatMap((node) => node.child("object") ?? []);
  const isInReach = (owner: PlainNode): boolean =>
    owner.is("identifier")
      ? owner.text !== "self" && bindingsOf(owner).length > 0 && isVariable(owner.text, at)
      : owner.child("object")?.text === "self" && isOwn(owner.child("attribute")?.text ?? "", at);
  return only([...new Set(owners.filter(isInReach).map(({ text }) => `${text}.${name}`))]);
}

/** The nearest expression that goes by exactly this name. */
export function valueNamed(name: string, at: PlainNode): string | undefined {
  return isVariable(name, at) ? name : isOwn(name, at) ? `self.${name}` : fieldNamed(name, at);
}
