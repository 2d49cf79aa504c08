import type { Keyword } from "../../../python/call-arguments.ts";
import type { Constant } from "../../../python/constants.ts";
import { after, before, removeItem } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { SourceFile } from "../../../python/source-file.ts";
import type { Value } from "../../../values/value.ts";
import type { BaseValues, Patch } from "../../fault.ts";

/** What a rule can ask about one call. Parameters are named as in the library's signature. */
export interface Inspection {
  call: PlainNode;
  file: SourceFile;
  positional: PlainNode[];
  keywords: Keyword[];
  /** Whether more arguments may come, from `*args`, `**kwargs` or the caller of a `partial`. */
  spread: boolean;
  /** Whether the library's release is at least this one. */
  since(release: string): boolean;
  /** Whether the release has this dotted name. */
  has(name: string): boolean;
  node(parameter: string): PlainNode | undefined;
  evaluate(node: PlainNode | undefined): Value | undefined;
  /** The argument's value, or the default if the call surely leaves it out. */
  constant(parameter: string): Constant | undefined;
  /** NaN, which fails every comparison, unless it is a known number. */
  number(parameter: string): number;
  /** Whether it is surely something other than None. */
  isSet(parameter: string): boolean;
}

/** Arguments that fit the signature, and that the library refuses all the same. */
export interface Constraint {
  names: RegExp;
  isBroken(call: Inspection): boolean;
  /** The rest of a sentence that starts with the function's name. */
  needs: string | ((call: Inspection) => string);
  patches?(call: Inspection, base: BaseValues): Patch[];
}

/** Drops the first of these that is given by keyword. */
export function dropping(...parameters: string[]): (call: Inspection) => Patch[] {
  return ({ keywords }) =>
    keywords
      .filter(({ name }) => parameters.includes(name))
      .slice(0, 1)
      .map(({ node }) => [removeItem(node)]);
}

export function wrapped(node: PlainNode | undefined, opening: string, closing: string): Patch[] {
  return node ? [[before(node, opening), after(node, closing)]] : [];
}

export function isList(node: PlainNode | undefined): boolean {
  return /^list(_comprehension)?$/.test(node?.type ?? "");
}

export function hasKeyword({ keywords }: Inspection, wanted: string): boolean {
  return keywords.some(({ name }) => name === wanted);
}

/** Spreads the one list that was given. */
export function unpacked({ positional }: Inspection): Patch[] {
  return positional.map((node) => [before(node, "*")]);
}
