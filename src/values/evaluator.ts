import type { Tree } from "../change/tree.ts";
import { argumentsOf } from "../python/call-arguments.ts";
import { calculate, literalOf, operatorOf } from "../python/constants.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { type Binding, scopeOf } from "../python/scopes.ts";
import type { SourceFile } from "../python/source-file.ts";
import { constructed, projectMember } from "./classes.ts";
import type { Api } from "./database/api.ts";
import { parameterValue, returnValue } from "./functions.ts";
import { calledFunction, libraryMember, resultOf } from "./library-values.ts";
import { importedModule, moduleMember, starImported } from "./modules.ts";
import { itemOf, keptArray, listedLayer } from "./sequences.ts";
import { agreed, isArray, NDARRAY, TENSOR, type Value } from "./value.ts";

const DEEPEST = 200;
const BUILDS_TENSOR = /^torch\.(autograd\.Variable|nn\.Buffer)$/;
const LOADER_ITERATOR = "torch.utils.data.dataloader._BaseDataLoaderIter";

export interface Surroundings {
  api: Api;
  tree: Tree;
  open(path: string): SourceFile | undefined;
}

/** Says what an expression is, where every way of reaching it agrees. */
export class Evaluator {
  readonly api: Api;
  private readonly known = new Map<PlainNode, Value | undefined>();
  private depth = 0;

  constructor(
    readonly surroundings: Surroundings,
    /** Parameters' values in the one call that is being followed. */
    readonly passed: ReadonlyMap<PlainNode, Value | undefined> = new Map(),
  ) {
    this.api = surroundings.api;
  }

  value(file: SourceFile, node: PlainNode | undefined): Value | undefined {
    return node && this.once(node, () => this.evaluate(file, node));
  }

  /** Remembers a result by node. What depends on itself is unknown. */
  once(node: PlainNode, compute: () => Value | undefined): Value | undefined {
    if (this.known.has(node) || this.depth > DEEPEST) return this.known.get(node);
    this.known.set(node, undefined);
    this.depth++;
    const value = compute();
    this.depth--;
    this.known.set(node, value);
    return value;
  }

  member(owner: Value | undefined, name: string): Value | undefined {
    switch (owner?.kind) {
      case "module":
      case "class":
      case "instance":
        return libraryMember(this.api, owner, name);
      case "projectModule":
        return moduleMember(this, owner, name);
      case "projectClass":
      case "projectInstance":
      case "super":
        return projectMember(this, owner, name);
      default:
        return undefined;
    }
  }

  binding(file: SourceFile, binding: Binding): Value | undefined {
    const { kind, node, module = "", member } = binding;
    if (binding.item) return itemOf(this, file, binding.item.of, binding.item.index);
    if (node.type === "augmented_assignment") {
      const before = this.value(file, node.child("left"));
      return isArray(before) && before.scope !== "jax.Array" ? before : undefined;
    }
    if (kind === "assignment") return this.value(file, binding.value);
    if (kind === "parameter") return this.once(node, () => parameterValue(this, file, binding));
    if (kind === "definition")
      return { kind: node.type === "class_definition" ? "projectClass" : "projectFunction", file, node };
    if (kind !== "import") return undefined;
    return this.once(node, () => {
      const imported = importedModule(this, file.path, module);
      return member ? this.member(imported, member) : imported;
    });
  }

  name(file: SourceFile, name: string, use: PlainNode): Value | undefined {
    const bindings = file.scopes.reaching(name, use);
    if (bindings.length === 0) return starImported(this, file, name);
    const isReplaceable = ({ node }: Binding): boolean =>
      file.scopes.starImports.some((star) => star.node.start > node.start) && scopeOf(node) === file.root;
    const starred = bindings.some(isReplaceable) ? starImported(this, file, name) : undefined;
    const value = agreed(bindings, (binding) => this.binding(file, binding));
    return starred ? agreed([value, starred], (each) => each) : value;
  }

  private evaluate(file: SourceFile, node: PlainNode): Value | undefined {
    const [first, second] = node.children;
    switch (node.type) {
      case "identifier":
        return this.name(file, node.text, node);
      case "attribute":
        return this.member(this.value(file, first), second?.text ?? "");
      case "call":
        return this.call(file, node);
      case "parenthesized_expression":
      case "type":
        return this.value(file, first);
      case "conditional_expression":
        return agreed([first, node.children[2]], (branch) => this.value(file, branch));
      case "subscript": {
        const owner = this.value(file, first);
        const staysArray =
          isArray(owner) && (owner.scope !== NDARRAY || node.children.some(({ type }) => type === "slice"));
        const isItem = first && node.children.length === 2 && second?.type !== "slice";
        return staysArray
          ? owner
          : isItem
            ? itemOf(this, file, first, second?.text === "0" ? 0 : undefined)
            : undefined;
      }
      case "unary_operator": {
        const operand = this.value(file, first);
        if (operand?.kind !== "constant") return isArray(operand) ? operand : undefined;
        return typeof operand.value === "number" && operatorOf(node) === "-"
          ? { ...operand, value: -operand.value }
          : undefined;
      }
      case "comparison_operator": {
        const left = this.value(file, first);
        return isArray(left) && node.children.length === 2 && /^[<>]=?$/.test(operatorOf(node)) ? left : undefined;
      }
      case "binary_operator":
        return this.operation(this.value(file, first), operatorOf(node), this.value(file, second));
      default: {
        const value = literalOf(node);
        return value === undefined ? undefined : { kind: "constant", value, origins: [{ file, node }], through: [] };
      }
    }
  }

  private operation(left: Value | undefined, operator: string, right: Value | undefined): Value | undefined {
    if (left?.kind === "constant" && right?.kind === "constant") {
      const numbers = typeof left.value === "number" && typeof right.value === "number";
      const value = numbers ? calculate(Number(left.value), operator, Number(right.value)) : undefined;
      const sources = {
        origins: [...left.origins, ...right.origins].slice(-8),
        through: [...new Set([...left.through, ...right.through])],
      };
      return value === undefined ? undefined : { kind: "constant", value, ...sources };
    }
    if (operator === "%") return undefined; // it may format a string
    const arrays = [left, right].filter(isArray);
    const tensor = arrays.find(({ scope }) => scope.startsWith("torch."));
    if (tensor) return { ...tensor, scope: TENSOR };
    // NumPy gives way to other array types, so both sides must be known.
    const operands = [left, right].filter((operand) => operand?.kind !== "constant");
    return arrays.length > 0 && operator !== "@" ? agreed(operands, (operand) => operand) : undefined;
  }

  private call(file: SourceFile, node: PlainNode): Value | undefined {
    const target = node.child("function");
    if (target?.type === "identifier" && target.text === "super") {
      const owner = node.above("class_definition");
      const named = argumentsOf(node).positional[0]?.text;
      return owner && (!named || named === owner.child("name")?.text)
        ? { kind: "super", file, node: owner }
        : undefined;
    }
    if (target?.text === "iter" && file.scopes.reaching("iter", node).length === 0) {
      const iterable = this.value(file, argumentsOf(node).positional[0]);
      const isLoader = iterable?.kind === "instance" && iterable.scope === "torch.utils.data.DataLoader";
      return isLoader ? { kind: "instance", scope: LOADER_ITERATOR, exact: true } : undefined;
    }
    const callee = this.value(file, target);
    switch (callee?.kind) {
      case "class": {
        if (BUILDS_TENSOR.test(callee.scope)) return { kind: "instance", scope: TENSOR, exact: true };
        const { positional, spread } = argumentsOf(node);
        const last =
          callee.scope === "torch.nn.Sequential" && !spread ? this.value(file, positional.at(-1)) : undefined;
        const item = callee.scope === "torch.nn.ModuleList" ? listedLayer(this, file, node) : undefined;
        return { kind: "instance", scope: callee.scope, exact: true, yields: this.resultOfCalling(last, node), item };
      }
      case "projectClass":
        return constructed(this, callee, { file, node });
      default:
        return this.resultOfCalling(callee, node) ?? keptArray(this, file, node, callee);
    }
  }

  private resultOfCalling(callee: Value | undefined, call: PlainNode): Value | undefined {
    if (callee?.kind === "projectFunction") return returnValue(this, callee);
    if (callee?.kind === "projectInstance") {
      const forward = this.member(callee, "__call__") ?? this.member(callee, "forward");
      return forward?.kind === "projectFunction" ? returnValue(this, forward) : undefined;
    }
    if (callee?.kind === "instance" && callee.yields) return callee.yields;
    const called = callee?.kind === "class" ? undefined : calledFunction(this.api, callee);
    return called && resultOf(called, argumentsOf(call));
  }
}
