import type { Constant } from "../python/constants.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { SourceFile } from "../python/source-file.ts";
import type { Entry } from "./database/facts.ts";

export interface Place {
  file: SourceFile;
  node: PlainNode;
}

/** `name` is the dotted name by which the code reached it. */
export interface LibraryScope {
  kind: "module" | "class";
  scope: string;
  name: string;
}

export interface Instance {
  kind: "instance";
  scope: string;
  /** False where only an annotation says so, or where it may be of a subclass. */
  exact: boolean;
  /** What calling it gives, where its class does not say. */
  yields?: Value;
  /** What each of its items is. */
  item?: Value;
}

export interface LibraryFunction {
  kind: "function";
  entry: Entry;
  /** Where it was looked up. */
  scope: string;
  member: string;
  name: string;
  receiver?: Value;
  exact: boolean;
}

export interface ProjectInstance extends Place {
  kind: "projectInstance";
  exact: boolean;
  /** For a dataclass whose construction was seen: the fields that the call gave. */
  fields?: Map<string, Value | undefined>;
}

export interface Known {
  kind: "constant";
  value: Constant;
  /** The literals that it was computed from. */
  origins: Place[];
  /** Attributes through which it was read; a store to one of them elsewhere would change it. */
  through: string[];
}

/** What an expression is known to be. Nothing stands for "not known". */
export type Value =
  | LibraryScope
  | Instance
  | LibraryFunction
  | ProjectInstance
  | Known
  | { kind: "projectModule"; importer: string; module: string }
  | (Place & { kind: "projectClass" | "projectFunction" | "super" });

export const TENSOR = "torch.Tensor";
export const NDARRAY = "numpy.ndarray";
export const TORCH_MODULE = "torch.nn.Module";
const ARRAYS = new Set([TENSOR, "torch.nn.Parameter", NDARRAY, "jax.Array"]);

export function isArrayScope(scope: string): boolean {
  return ARRAYS.has(scope);
}

export function isArray(value: Value | undefined): value is Instance {
  return value?.kind === "instance" && isArrayScope(value.scope);
}

function identity(value: Value): unknown {
  if (value.kind === "function") return `${value.scope}.${value.member}`;
  if (value.kind === "constant") return value.value;
  if (value.kind === "projectModule") return `${value.importer} ${value.module}`;
  return "scope" in value ? value.scope : value.node;
}

/** The one thing that all of these are, if they agree. */
export function agreed<T>(items: readonly T[], evaluate: (item: T) => Value | undefined): Value | undefined {
  let result: Value | undefined;
  for (const item of items) {
    const value = evaluate(item);
    if (!value || (result && (result.kind !== value.kind || identity(result) !== identity(value)))) return undefined;
    if (!result) result = value;
    else if (result.kind === "instance" && value.kind === "instance") {
      const yields = agreed([result.yields, value.yields], (each) => each);
      result = { ...result, exact: result.exact && value.exact, yields, item: undefined };
    } else if (result.kind === "projectInstance") result = { ...result, fields: undefined };
  }
  return result;
}

export function inexact(value: Value | undefined): Value | undefined {
  return value && "exact" in value ? { ...value, exact: false } : value;
}
