import { addTo, firstIndex, remembering } from "../support/collections.ts";
import type { PlainNode } from "./plain-tree.ts";

/** One place that gives a name a value. */
export interface Binding {
  name: string;
  kind: "import" | "assignment" | "parameter" | "definition" | "other";
  /** The statement, parameter or definition. */
  node: PlainNode;
  /** The offset from which it holds. */
  from: number;
  /** Where it is sure to have run, past `from`. */
  covers?: PlainNode;
  /** An assignment's right side, or a parameter's default. */
  value?: PlainNode;
  annotation?: PlainNode;
  /** Where it takes one item of an expression: the one at `index`, or each in turn. */
  item?: { of: PlainNode; index?: number };
  /** For an import: the module, and the name taken from it. */
  module?: string;
  member?: string;
  /** For `import a.b`, which binds only `a`: the module that it loads. */
  loads?: string;
}

/** `owner.name = value`. The value is absent where it is not one plain expression. */
export interface AttributeStore {
  owner: PlainNode;
  value?: PlainNode;
}

const COMPREHENSIONS = ["list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"];
const PATTERNS = /^(pattern_list|tuple|list|expression_list|parenthesized_expression|as_pattern_target|\w+_pattern)$/;
const ANYWHERE = -1;

export function withoutSpaces(node: PlainNode | undefined): string {
  return node?.text.replace(/[\s\\]/g, "") ?? "";
}

/** The node whose names an expression sees first. Defaults and bases belong to the scope around a definition. */
export function scopeOf(node: PlainNode): PlainNode {
  let child = node;
  for (; child.parent; child = child.parent) {
    const { type } = child.parent;
    const isBody = child.field === "body" && /^(function_definition|class_definition|lambda)$/.test(type);
    if (isBody || COMPREHENSIONS.includes(type)) return child.parent;
  }
  return child;
}

/** A file's names, and which of their bindings can reach a use. */
export class Scopes {
  readonly starImports: { module: string; node: PlainNode }[] = [];
  /** Those of every scope. A star import has the name `*`. */
  readonly imports: Binding[] = [];
  readonly attributeStores = new Map<string, AttributeStore[]>();
  /** Targets of assignments and `del`, which are not read. */
  readonly targets = new Set<PlainNode>();
  private readonly bindings = new Map<PlainNode, Map<string, Binding[]>>();
  private readonly declared = new Map<PlainNode, Map<string, PlainNode>>();

  constructor(
    readonly root: PlainNode,
    nodes: readonly PlainNode[],
  ) {
    for (const node of nodes) this.collect(node);
  }

  boundIn(scope: PlainNode, name: string): readonly Binding[] {
    return this.bindings.get(scope)?.get(name) ?? [];
  }

  allIn(scope: PlainNode): Binding[] {
    return [...(this.bindings.get(scope)?.values() ?? [])].flat();
  }

  /** Every binding that a name may have where it is used; none for a builtin or a name from a star import. */
  reaching(name: string, use: PlainNode): readonly Binding[] {
    let runsInPlace = true;
    for (let scope = scopeOf(use), first = true; ; scope = scopeOf(scope), first = false) {
      const all = scope.type === "class_definition" && !first ? [] : this.boundIn(scope, name);
      const found = runsInPlace ? live(all, use) : all;
      if (found.length > 0 || scope === this.root) return found;
      if (scope.type === "function_definition" && all.length > 0) return all;
      runsInPlace &&= scope.type !== "function_definition" && scope.type !== "lambda";
    }
  }

  private add(scope: PlainNode, binding: Binding): void {
    const home = this.declared.get(scope)?.get(binding.name) ?? scope;
    const names = this.bindings.get(home) ?? new Map<string, Binding[]>();
    const placed = home === scope ? binding : { ...binding, from: ANYWHERE, covers: undefined };
    this.bindings.set(home, names);
    addTo(names, binding.name, placed);
  }

  private bind(target: PlainNode | undefined, binding: Omit<Binding, "name">, scope = scopeOf(binding.node)): void {
    if (!target) return;
    this.targets.add(target);
    const [owner, attribute] = target.children;
    if (target.type === "identifier") {
      this.add(scope, { ...binding, name: target.text });
    } else if (target.type === "attribute" && owner && attribute) {
      addTo(this.attributeStores, attribute.text, { owner, value: binding.value });
    } else if (PATTERNS.test(target.type) || (target.type === "dotted_name" && target.children.length === 1)) {
      const isPlain = target.children.every(({ type }) => !type.includes("splat"));
      for (const [index, part] of target.children.entries()) {
        const item = binding.value && isPlain ? { of: binding.value, index } : undefined;
        this.bind(part, { ...binding, kind: "other", value: undefined, item }, scope);
      }
    }
  }

  private collect(node: PlainNode): void {
    const statement = { node, from: node.end, covers: node.parent };
    switch (node.type) {
      case "assignment":
      case "augmented_assignment": {
        let value = node.child("right");
        while (value?.type === "assignment") value = value.child("right");
        const plain = node.type === "assignment";
        const binding = { ...statement, covers: node.above("block", "module"), annotation: node.child("type") };
        if (value) this.bind(node.child("left"), { ...binding, kind: "assignment", value: plain ? value : undefined });
        else if (node.children[0]) this.bind(node.children[0], { ...binding, kind: "other" });
        break;
      }
      case "for_statement": {
        const of = node.child("right") ?? node;
        this.bind(node.child("left"), { kind: "other", node, from: of.end, covers: node, item: { of } });
        break;
      }
      case "for_in_clause":
        this.bind(node.child("left"), { kind: "other", node, from: ANYWHERE });
        break;
      case "named_expression":
        this.bind(
          node.child("name"),
          { kind: "other", node, from: ANYWHERE },
          scopeOf(node.above("block") ?? this.root),
        );
        this.bind(node.child("name"), { kind: "other", node, from: ANYWHERE });
        break;
      case "as_pattern":
        this.bind(node.children.at(-1), { kind: "other", node, from: node.end });
        break;
      case "case_pattern":
      case "delete_statement":
        for (const target of node.children) this.bind(target, { kind: "other", node, from: node.end });
        break;
      case "function_definition":
      case "class_definition":
        this.bind(node.child("name"), { ...statement, kind: "definition", covers: node.above("block", "module") });
        break;
      case "parameters":
      case "lambda_parameters":
        for (const parameter of node.children) this.collectParameter(parameter, node.parent ?? node);
        break;
      case "global_statement":
      case "nonlocal_statement": {
        const scope = scopeOf(node);
        const home = node.type === "global_statement" ? this.root : scopeOf(scope);
        const names = this.declared.get(scope) ?? new Map<string, PlainNode>();
        for (const name of node.children) names.set(name.text, home);
        this.declared.set(scope, names);
        break;
      }
      case "import_statement":
      case "import_from_statement":
        this.collectImport(node);
    }
  }

  private collectParameter(node: PlainNode, owner: PlainNode): void {
    const name = node.type === "identifier" ? node : node.children[0];
    const details = { value: node.child("value"), annotation: node.child("type") };
    this.bind(name, { kind: "parameter", node, from: owner.start, covers: owner, ...details }, owner);
  }

  private collectImport(node: PlainNode): void {
    const from = node.child("module_name");
    if (node.children.at(-1)?.type === "wildcard_import") {
      this.starImports.push({ module: withoutSpaces(from), node });
      this.imports.push({ name: "*", kind: "import", node, from: node.end, module: withoutSpaces(from) });
    }
    for (const item of node.children.filter((child) => child.field === "name")) {
      const dotted = withoutSpaces(item.child("name") ?? item);
      const alias = item.child("alias")?.text;
      const name = alias ?? dotted.split(".")[0] ?? dotted;
      const source = from
        ? { module: withoutSpaces(from), member: dotted }
        : { module: alias ? dotted : name, loads: dotted };
      const binding: Binding = { name, kind: "import", node: item, from: node.end, covers: node.parent, ...source };
      this.add(scopeOf(node), binding);
      this.imports.push(binding);
    }
  }
}

const inOrder = remembering((bindings: readonly Binding[]) => ({
  placed: bindings.filter(({ from }) => from !== ANYWHERE).sort((a, b) => a.from - b.from),
  anywhere: bindings.filter(({ from }) => from === ANYWHERE),
}));

/** The last binding that must have run, and all that may have run since, on a later pass of a loop too. */
function live(bindings: readonly Binding[], use: PlainNode): readonly Binding[] {
  if (bindings.length === 0) return bindings;
  const { placed, anywhere } = inOrder(bindings);
  const after = (offset: number): number => firstIndex(placed, ({ from }) => from > offset);
  let index = after(use.start) - 1;
  while (index >= 0 && !placed[index]?.covers?.contains(use)) index--;
  const last = placed[index];
  let reach = use.start;
  const loops = ["for_statement", "while_statement"];
  for (let loop = use.above(...loops); loop; loop = loop.above(...loops)) {
    if (!last || last.from <= loop.start) reach = loop.end;
  }
  const found = placed.slice(last ? after(last.from - 1) : 0, after(reach));
  return anywhere.length > 0 ? [...found, ...anywhere].sort((a, b) => a.node.start - b.node.start) : found;
}
