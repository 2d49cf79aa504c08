/** What a name stands for, whatever the file imported it as. */
import type { PlainNode } from "./plain-tree.ts";
import type { Binding } from "./scopes.ts";
import { fileOf, referencesTo } from "./source-file.ts";

const LONGEST_ALIAS_CHAIN = 4;

// Libraries have functions of some of these names, and leave them out of `__all__` in some releases.
const BUILTINS = new Set(
  `abs all any bin bool bytes callable chr compile complex dict dir divmod enumerate eval exec exit filter float format
  getattr globals hasattr hash hex id input int isinstance issubclass iter len list locals map max min next object open
  ord pow print property range repr reversed round set setattr slice sorted str sum super tuple type vars zip`.split(
    /\s+/,
  ),
);

export function isBuiltin(name: string): boolean {
  return BUILTINS.has(name) || /^_|(Error|Exception|Warning)$/.test(name);
}

/** `module` may be relative, as in `from . import name`. */
export function joinedName(module: string, name: string | undefined): string {
  return !name ? module : module.endsWith(".") ? module + name : `${module}.${name}`;
}

export const importedName = ({ module = "", member }: Binding): string => joinedName(module, member);

export function bindingsOf(name: PlainNode): readonly Binding[] {
  return name.type === "identifier" ? fileOf(name).scopes.reaching(name.text, name) : [];
}

/** The dotted names that an expression may have through imports, star imports and plain aliases. */
export function possibleNames(node: PlainNode | undefined, depth = 0): string[] {
  if (node?.type === "attribute")
    return possibleNames(node.child("object"), depth).map((owner) => `${owner}.${node.child("attribute")?.text}`);
  if (node?.type !== "identifier" || depth > LONGEST_ALIAS_CHAIN) return [];
  const bindings = bindingsOf(node);
  const stars = bindings.length > 0 || isBuiltin(node.text) ? [] : fileOf(node).scopes.starImports.toReversed();
  return [
    ...stars.map(({ module }) => joinedName(module, node.text)),
    ...bindings.flatMap((binding) => {
      if (binding.kind === "import") return [importedName(binding)];
      return binding.kind === "assignment" ? possibleNames(binding.value, depth + 1) : [];
    }),
  ];
}

/** `torch.nn.Linear` for `th.nn.Linear`; nothing for a name that no import brought. */
export const qualifiedName = (node: PlainNode | undefined): string | undefined => possibleNames(node)[0];

export const isNamed = (node: PlainNode | undefined, pattern: RegExp): boolean =>
  possibleNames(node).some((name) => pattern.test(name));

/** The last part of what a name or an attribute stands for: `Linear` for `nn.Linear`, and for an alias of it. */
export function lastName(node: PlainNode | undefined): string {
  if (node?.type === "attribute") return node.child("attribute")?.text ?? "";
  return node?.type === "identifier" ? (qualifiedName(node)?.split(".").at(-1) ?? node.text) : "";
}

/** Whether an identifier reads a variable, as opposed to setting one or naming an attribute or a keyword. */
export function isRead(node: PlainNode): boolean {
  const isLabel = node.field === "attribute" || node.field === "name" || node.field === "alias";
  const isTarget = fileOf(node).scopes.targets.has(node) && node.parent?.type !== "augmented_assignment";
  return node.type === "identifier" && !isLabel && !isTarget && node.parent?.type !== "dotted_name";
}

/** The whole of `a.b.c`, given `a`. */
export function chainFrom(node: PlainNode): PlainNode {
  return node.field === "object" && node.parent?.type === "attribute" ? chainFrom(node.parent) : node;
}

/** The places that may read what a binding gave its name. */
export function usesOf(binding: Binding): PlainNode[] {
  const isUse = (node: PlainNode): boolean => isRead(node) && bindingsOf(node).includes(binding);
  return referencesTo(fileOf(binding.node), binding.name).filter(isUse);
}

/** The expression that a variable was last given, through further variables; any other expression itself. */
export function assignedValue(node: PlainNode, depth = 0): PlainNode {
  const value = bindingsOf(node).findLast(({ kind, from }) => kind === "assignment" && from <= node.start)?.value;
  return value && depth < LONGEST_ALIAS_CHAIN ? assignedValue(value, depth + 1) : node;
}

/** The function or class of this file that a name stands for. */
export function definitionOf(name: PlainNode | undefined): PlainNode | undefined {
  return name && bindingsOf(name).findLast(({ kind }) => kind === "definition")?.node;
}

export function parametersOf(definition: PlainNode | undefined): string[] {
  const bindings = definition ? fileOf(definition).scopes.allIn(definition) : [];
  return bindings.filter(({ kind }) => kind === "parameter").map(({ name }) => name);
}

/** A method of the class that a node is in. */
export function methodBeside(node: PlainNode, name: string): PlainNode | undefined {
  const owner = node.above("class_definition");
  return owner && fileOf(owner).scopes.boundIn(owner, name).at(-1)?.node;
}

/** Whether the class around a node sets an attribute of that name anywhere. */
export function classSets(node: PlainNode, attribute: string): boolean {
  const owner = node.above("class_definition");
  return !!fileOf(node)
    .scopes.attributeStores.get(attribute)
    ?.some((store) => owner?.contains(store.owner));
}

/** The decorators of a function or a class, as the expressions after `@`. */
export function decoratorsOn({ parent }: PlainNode): PlainNode[] {
  const parts = parent?.is("decorated_definition") ? parent.children : [];
  return parts.filter((each) => each.is("decorator")).flatMap(({ children }) => children);
}

export const decoratorNames = (definition: PlainNode): string[] =>
  decoratorsOn(definition).map((each) => lastName(each.child("function") ?? each));
