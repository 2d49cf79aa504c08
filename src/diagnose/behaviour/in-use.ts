/** The code that compared runs were seen to use. A default, a constant or an attribute acts only through such code. */
import type { Tree } from "../../change/tree.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { bare } from "../../select/outline.ts";
import { groupBy } from "../../support/collections.ts";
import { isDefinition, nameOfDefinition } from "./edits.ts";
import type { Compared, Shown } from "./outcome.ts";

export const namesIn = (node: PlainNode | undefined): string[] =>
  node?.find("identifier").map(({ text }) => text) ?? [];
export const membersOf = (node: PlainNode | undefined): PlainNode[] =>
  (node?.child("body") ?? node)?.children.map(bare) ?? [];
export const isConstructor = (node: PlainNode | undefined): boolean => nameOfDefinition(node) === "__init__";

export interface InUse {
  /** All names in that code. */
  names: Set<string>;
  /** Those outside constructors. */
  namesInCalls: Set<string>;
  has(definition: PlainNode): boolean;
}

/** `paths` are the files in which names are followed to the helpers and constants that they stand for. */
export async function inUse(
  tree: Tree,
  compared: readonly Compared[],
  evidence: readonly Shown[],
  paths: readonly string[],
): Promise<InUse> {
  const runs = compared.flatMap(({ shown, comparison }) => (shown ? [comparison] : []));
  const sites = groupBy(
    evidence.flatMap(({ head, sites, calls = [] }) => [...head, ...sites, ...calls]),
    ({ path }) => path,
  );
  const built = groupBy(
    runs.flatMap(({ head, target }) => [...head.classes, target]),
    ({ path }) => path,
  );
  const scripts = new Set(evidence.flatMap(({ script }) => script ?? []));

  const [names, namesInCalls, used] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const keyOf = ({ path, line }: PlainNode): string => `${line} ${path}`;
  function use(node: PlainNode): void {
    used.add(keyOf(node));
    if (node.is("class_definition")) {
      for (const name of namesIn(node.child("superclasses"))) names.add(name);
      for (const member of membersOf(node)) if (isConstructor(member) || !isDefinition(member)) use(member);
      return;
    }
    for (const name of namesIn(node).slice(Number(isDefinition(node)))) {
      names.add(name);
      if (!isConstructor(node)) namesInCalls.add(name);
    }
  }

  const waiting: PlainNode[] = [];
  for (const path of new Set([...sites.keys(), ...built.keys(), ...paths])) {
    const lines = [...new Set(sites.get(path)?.map(({ line }) => line))];
    const ran = ({ line, endLine }: PlainNode): boolean => lines.some((each) => line <= each && each <= endLine);
    for (const node of membersOf(await parsePlain(path, (await tree.text(path)) ?? ""))) {
      const isBuilt = built.get(path)?.some(({ name }) => name === nameOfDefinition(node));
      if (isDefinition(node) ? isBuilt || ran(node) : scripts.has(path)) use(node);
      else waiting.push(node);
      for (const method of node.is("class_definition") ? membersOf(node).filter(isDefinition) : []) {
        if (ran(method)) use(method);
        else waiting.push(method);
      }
    }
  }
  const isNamed = (node: PlainNode): boolean => {
    const owner = node.above("class_definition");
    const bound = isDefinition(node) ? [nameOfDefinition(node)] : namesIn(node.children[0]?.child("left"));
    return (!owner || used.has(keyOf(owner))) && bound.some((name) => names.has(name));
  };
  for (let found = waiting; found.length > 0; ) {
    found = waiting.filter((node) => !used.has(keyOf(node)) && isNamed(node));
    found.forEach(use);
  }
  const has = (definition: PlainNode | undefined): boolean =>
    !!definition && (used.has(keyOf(definition)) || has(definition.above("function_definition")));
  return { names, namesInCalls, has };
}
