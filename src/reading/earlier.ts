/** Finds in base what corresponds to a place in head. */
import type { PlainNode } from "../python/plain-tree.ts";
import { scopeOf } from "../python/scopes.ts";
import { fileOf } from "../python/source-file.ts";
import type { Reader } from "./fault.ts";

export const nameOf = (definition: PlainNode): string => definition.child("name")?.text ?? "";

/** `Block.forward` for that method. Empty for the module. */
export function titleOf(scope: PlainNode): string {
  return scope.parent ? [titleOf(scopeOf(scope)), nameOf(scope)].filter(Boolean).join(".") : "";
}

/** The module, class or function of the same name in base. Nothing in a file that the change left alone. */
export function counterpart(reader: Reader, scope: PlainNode): PlainNode | undefined {
  if (!scope.parent) return reader.earlier(scope.path)?.root;
  const outer = counterpart(reader, scopeOf(scope));
  const bindings = outer ? fileOf(outer).scopes.boundIn(outer, nameOf(scope)) : [];
  return bindings.findLast(({ node }) => node.type === scope.type)?.node;
}

const wordsAt = ({ source, line }: PlainNode): string[] => source.split("\n", line)[line - 1]?.match(/\w+|\S/g) ?? [];

/** What the change renamed `name` to: the one new name that is set by the same line but for that word. */
export function renamedTo(name: string, lost: PlainNode, fresh: ReadonlyMap<string, PlainNode>): string | undefined {
  const before = wordsAt(lost);
  const found = [...fresh].filter(([other, node]) => {
    const now = wordsAt(node);
    const isSame = (word: string, at: number): boolean => word === now[at] || (word === name && now[at] === other);
    return now.length === before.length && before.every(isSame);
  });
  return found.length === 1 ? found[0]?.[0] : undefined;
}

/** The names that a scope binds and its counterpart did not. */
export function freshNames(scope: PlainNode, old: PlainNode): Map<string, PlainNode> {
  const bindings = fileOf(scope).scopes.allIn(scope);
  const fresh = bindings.filter(({ name }) => fileOf(old).scopes.boundIn(old, name).length === 0);
  return new Map(fresh.map(({ name, node }) => [name, node]));
}
