import type { PlainNode } from "../python/plain-tree.ts";
import { referencesTo, type SourceFile } from "../python/source-file.ts";
import { remembering } from "../support/collections.ts";
import { decoratorsOf } from "./functions.ts";

const LIBRARY = "(torch|pt|tv|torchvision|np|numpy|tf|tensorflow|keras|jax|flax|pl|lightning|transformers)";
const GUARD = new RegExp(
  [
    "version|hasattr\\(|getattr\\(|\\bdir\\(|signature\\(|getfullargspec|find_spec|TYPE_CHECKING|\\bco_varnames|^False$",
    `(?<![a-z])${LIBRARY}\\w*?(_?v?\\d|_(ge|gt|le|lt|eq)\\b|greater|less|equal|older|newer|at_?least)`,
    `(old|new|legacy|modern)_${LIBRARY}|\\b(?!is_(torch|tf|flax|vision|torchvision)_available)\\w+(?<!\\.is)_available\\b`,
  ].join("|"),
  "i",
);
// A flag that another file computes.
const IMPORTED_FLAG = /^_*(has|have|supports?|((is|uses?)_)?(old|new|legacy|modern))_/i;
const LIBRARY_MODULE = new RegExp(`^(pytorch_lightning|optax|${LIBRARY})\\b`);
const ASKS_KIND =
  /^(callable|isinstance|issubclass|type|vars|(dataclasses\.)?fields|(inspect\.)?is(module|class|function|builtin|routine))$/;
const INNER_FIELD = /^__(dict|dataclass_fields|all|code|doc|defaults|kwdefaults|annotations|module|class)__$/;
const CATCHES = /\b(Base)?Exception\b|(Import|ModuleNotFound|Attribute|Type|Value|NotImplemented)Error/;
const LACKS_API = /(Import|ModuleNotFound|Attribute|Type)Error/;
const EXPECTS_FAILURE = /\b(suppress|raises|assertRaises\w*)\(/;
const LEAVES = /^(return|raise|continue|break)_statement$/;

/** `callable(torch.fft)` or `np.__dict__`: a question about the library itself, and not about the program's values. */
function inspectsLibrary(file: SourceFile, node: PlainNode): boolean {
  let asked: PlainNode | undefined;
  if (node.type === "call" && ASKS_KIND.test(node.child("function")?.text ?? "")) {
    asked = node.child("arguments")?.children[0];
  } else if (node.type === "attribute" && INNER_FIELD.test(node.child("attribute")?.text ?? "")) {
    asked = node;
  }
  while (asked?.type === "attribute") asked = asked.child("object");
  const bindings = asked?.type === "identifier" ? file.scopes.reaching(asked.text, asked) : [];
  return bindings.some(({ kind, module }) => kind === "import" && LIBRARY_MODULE.test(module ?? ""));
}

function isGuard(file: SourceFile, condition: PlainNode | undefined, depth = 0): boolean {
  if (!condition) return false;
  if (GUARD.test(condition.text)) return true;
  const nodes = condition.descendants();
  if (nodes.some((node) => inspectsLibrary(file, node))) return true;
  if (depth > 2) return false;
  return nodes.some((node) => {
    if (node.type !== "identifier") return false;
    if (node.field === "attribute") {
      const stores = file.scopes.attributeStores.get(node.text) ?? [];
      return IMPORTED_FLAG.test(node.text) || stores.some(({ value }) => isGuard(file, value, 3));
    }
    return file.scopes.reaching(node.text, node).some((binding) => {
      if (binding.kind === "import")
        return (
          IMPORTED_FLAG.test(node.text) || (binding.member !== undefined && /compat|version/.test(binding.module ?? ""))
        );
      if (binding.kind === "definition")
        return binding.node.type === "function_definition" && isGuard(file, binding.node, 3);
      const isFlag = /^(true|false|none)$/.test(binding.value?.type ?? "") && binding.kind === "assignment";
      if (isFlag) return isUnderGuard(file, binding.node, depth + 1);
      return binding.kind === "assignment" && isGuard(file, binding.node.child("right"), depth + 1);
    });
  });
}

function hasFallback(statement: PlainNode): boolean {
  return statement.children.some((clause) => {
    if (clause.type !== "except_clause") return false;
    const [caught] = clause.children;
    const handler = clause.children.at(-1)?.children.at(-1);
    const passesOn = handler?.type === "raise_statement" && handler.children.length === 0;
    return !passesOn && (caught?.type === "block" || CATCHES.test(caught?.text ?? ""));
  });
}

function conditionsOf(statement: PlainNode, upTo: PlainNode): (PlainNode | undefined)[] {
  const clauses = statement.children.filter(({ type, start }) => type === "elif_clause" && start <= upTo.start);
  return [statement, ...clauses].map((clause) => clause.child("condition"));
}

function leavesEarly(file: SourceFile, statement: PlainNode, depth: number): boolean {
  if (statement.type === "try_statement") {
    const returns = statement.child("body")?.children.at(-1)?.type === "return_statement";
    const caught = statement.children.filter(({ type }) => type === "except_clause").map(({ children }) => children[0]);
    return returns && caught.some((each) => each?.type !== "block" && LACKS_API.test(each?.text ?? ""));
  }
  if (statement.type !== "if_statement") return false;
  const last = statement.child("consequence")?.children.at(-1);
  const leaves = LEAVES.test(last?.type ?? "") || /\b(skip\w*|exit)\(/.test(last?.text ?? "");
  return leaves && isGuard(file, statement.child("condition"), depth);
}

const branchesIn = remembering(({ children }: PlainNode) =>
  children.filter((each) => each.is("try_statement", "if_statement")),
);

function shields(file: SourceFile, parent: PlainNode, child: PlainNode, depth: number): boolean {
  switch (parent.type) {
    case "if_statement":
      return child.field !== "condition" && conditionsOf(parent, child).some((each) => isGuard(file, each, depth));
    case "match_statement":
      return child.field === "body" && isGuard(file, parent.child("subject"), depth);
    case "conditional_expression":
      return child !== parent.children[1] && isGuard(file, parent.children[1], depth);
    case "boolean_operator":
      return child.field === "right" && isGuard(file, parent.child("left"), depth);
    case "subscript":
      return child.type === "dictionary" && isGuard(file, parent.child("subscript"), depth);
    case "try_statement":
      return child.type !== "finally_clause" && hasFallback(parent);
    case "with_statement":
      return child.field === "body" && EXPECTS_FAILURE.test(parent.children[0]?.text ?? "");
    case "block":
      return branchesIn(parent).some((earlier) => earlier.end <= child.start && leavesEarly(file, earlier, depth));
    case "function_definition":
    case "class_definition": {
      if (child.field !== "body") return false;
      if (/skip|xfail|require/i.test(decoratorsOf(parent))) return true;
      const uses = depth < 2 ? referencesTo(file, parent.child("name")?.text ?? "") : [];
      const outside = uses.filter((use) => !parent.contains(use));
      return outside.length > 0 && outside.every((use) => isUnderGuard(file, use, depth + 1));
    }
    default:
      return false;
  }
}

function isUnderGuard(file: SourceFile, node: PlainNode, depth: number): boolean {
  for (let child = node; child.parent; child = child.parent) {
    if (shields(file, child.parent, child, depth)) return true;
  }
  return false;
}

function isUnevaluated(file: SourceFile, node: PlainNode): boolean {
  const annotation = node.above("type");
  if (!annotation) return false;
  const isLocal = annotation.above("assignment")?.above("function_definition") !== undefined;
  return isLocal || /^from __future__ import .*\bannotations/m.test(file.text);
}

/** Whether the code never runs, or runs only where its author has provided for other versions. */
export function isGuarded(file: SourceFile, node: PlainNode): boolean {
  return isUnevaluated(file, node) || isUnderGuard(file, node, 0);
}
