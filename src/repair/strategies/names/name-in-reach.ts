/** Mends a name that nothing defines, where what it was meant to be is in reach. */
import { replace } from "../../../python/edits.ts";
import { bindingsOf, classSets, isRead, usesOf } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { scopeOf } from "../../../python/scopes.ts";
import { fileOf } from "../../../python/source-file.ts";
import type { Situation } from "../../situation.ts";
import { only, type Proposed, type Strategy } from "../../strategy.ts";
import { valueNamed } from "./in-reach.ts";

/** One has all the words of the other, as `to_gate` has those of `gate`. */
function sharesWords(one: string, other: string): boolean {
  const [few = [], many = []] = [one, other].map((name) => name.split("_")).sort((a, b) => a.length - b.length);
  return one !== other && few.every((word) => many.includes(word));
}

/** Asking whether a layer exists is no use of it. */
const isInCondition = (node: PlainNode | undefined): boolean =>
  !!node && (node.field === "condition" || isInCondition(node.parent));

const readsOfSelf = (owner: PlainNode, name: string): PlainNode[] =>
  owner.find("attribute").filter((node) => node.text === `self.${name}` && !fileOf(node).scopes.targets.has(node));

/** A like name that is in use names something else, and the one that is missing was forgotten. */
function unusedAttribute(owner: PlainNode, at: PlainNode, name: string): string | undefined {
  const names = [...fileOf(at).scopes.attributeStores.keys()].filter((each) => classSets(at, each));
  const isIdle = (read: PlainNode): boolean =>
    isInCondition(read) || read.above("function_definition")?.child("name")?.text === "__init__";
  const meant = only(names.filter((each) => sharesWords(each, name) && readsOfSelf(owner, each).every(isIdle)));
  return meant && `self.${meant}`;
}

function unusedVariable(at: PlainNode): string | undefined {
  const bindings = fileOf(at).scopes.allIn(scopeOf(at));
  const unused = bindings.filter((each) => each.from <= at.start && usesOf(each).every(isInCondition));
  return only([...new Set(unused.map(({ name }) => name))].filter((each) => sharesWords(each, at.text)));
}

function forVariable(situation: Situation): Proposed {
  const name = situation.fact("undefined-name")?.name;
  const isUnbound = (node: PlainNode): boolean => node.text === name && isRead(node) && bindingsOf(node).length === 0;
  const at = situation.nodesAt(situation.sites[0], "identifier").find(isUnbound);
  const meant = at && (valueNamed(at.text, at) ?? unusedVariable(at));
  const uses = at?.above("function_definition", "module")?.find("identifier").filter(isUnbound) ?? [];
  return meant ? uses.map((use) => replace(use, meant)) : undefined;
}

function forAttribute(situation: Situation): Proposed {
  const name = situation.fact("no-attribute")?.name;
  const at = situation.nodesAt(situation.sites[0], "attribute").find(({ text }) => text === `self.${name}`);
  const owner = at?.above("class_definition");
  // One that is set on another path is not misnamed.
  if (!name || !at || !owner || classSets(at, name)) return undefined;
  const field = valueNamed(name, at);
  const meant = field?.startsWith("self.") ? field : unusedAttribute(owner, at, name);
  return meant ? readsOfSelf(owner, name).map((use) => replace(use, meant)) : undefined;
}

export const nameInReach: Strategy = {
  id: "name-in-reach",
  handles: ["undefined-name", "no-attribute"],
  tier: "exact",
  mendsStatic: true,
  examples: {
    module: `self.body = nn.Linear(7, 6)
      <<|self.gain = 0.5>>
      return self.body(x)<<| * gain| * self.gain>>`,
  },
  propose: (situation) => [forVariable(situation), forAttribute(situation)],
};
