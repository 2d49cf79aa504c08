import type { Keyword } from "../../../python/call-arguments.ts";
import type { Constant } from "../../../python/constants.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Patch } from "../../fault.ts";
import type { SourceFile } from "../../project.ts";
import { insert, removeItem, rewriteConstant } from "../../repair/writing.ts";
import type { Value } from "../../values/value.ts";

/** What a rule can ask about one call. Parameters are named as in the library's signature. */
export interface Inspection {
  call: PlainNode;
  file: SourceFile;
  positional: PlainNode[];
  keywords: Keyword[];
  /** Whether the library's release is at least this one. */
  since(release: string): boolean;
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
  patches?(call: Inspection): Patch[];
}

/** Drops the first of these that is given by keyword. */
export function dropping(...parameters: string[]): (call: Inspection) => Patch[] {
  return ({ keywords }) =>
    keywords
      .filter(({ name }) => parameters.includes(name))
      .slice(0, 1)
      .map(({ node }) => [removeItem(node)]);
}

export function wrapped(node: PlainNode | undefined, before: string, after: string): Patch[] {
  return node ? [[insert(node.start, before), insert(node.end, after)]] : [];
}

export function isList(node: PlainNode | undefined): boolean {
  return /^list(_comprehension)?$/.test(node?.type ?? "");
}

export function hasKeyword({ keywords }: Inspection, wanted: string): boolean {
  return keywords.some(({ name }) => name === wanted);
}

const LARGEST_SIZE = 1e6;

/** The counts of heads or groups that would do, nearest first. Changing that count leaves every shape as it is. */
function divisorsNear(call: Inspection, size: string, parts: string): number[] {
  const wanted = call.number(parts);
  const sizes = (size.endsWith("_channels") && parts === "groups" ? ["in_channels", "out_channels"] : [size]).map(
    call.number,
  );
  const [first = 0, second] = sizes;
  if (sizes.some((each) => !(each <= LARGEST_SIZE))) return [];
  const divisors = Array.from({ length: first }, (_, index) => index + 1).filter(
    (count) => count > 1 && sizes.every((each) => each % count === 0),
  );
  // About as many groups as channels is a depthwise convolution.
  if (first === second && wanted >= first / 2 && wanted > 4) return [first];
  return divisors.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted) || b - a).slice(0, 2);
}

export function divisible(names: RegExp, size: string, parts: string): Constraint {
  return {
    names,
    isBroken: ({ number }) => number(size) % number(parts) > 0,
    needs: ({ number }) => `needs \`${size}\` (${number(size)}) to be divisible by \`${parts}\` (${number(parts)})`,
    patches: (call) =>
      divisorsNear(call, size, parts).flatMap((count) => rewriteConstant(call.evaluate(call.node(parts)), count)),
  };
}
