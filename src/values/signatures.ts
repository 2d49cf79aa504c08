import type { CallArguments, Keyword } from "../python/call-arguments.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { Entry, Signature } from "./database/facts.ts";

export interface Parameter {
  name: string;
  /** As Python writes it; "..." where it is not a plain literal. */
  default?: string;
  byPosition: boolean;
  byKeyword: boolean;
}

export interface Parameters {
  named: Parameter[];
  morePositional: boolean;
  moreKeywords: boolean;
}

const parsed = new WeakMap<readonly string[], Parameters>();

export function parametersOf(written: readonly string[]): Parameters {
  const known = parsed.get(written);
  if (known) return known;
  const result: Parameters = { named: [], morePositional: false, moreKeywords: false };
  let byPosition = true;
  for (const [index, item] of written.entries()) {
    if (item.startsWith("**")) result.moreKeywords = true;
    else if (item.startsWith("*")) [byPosition, result.morePositional] = [false, item !== "*"];
    else if (item !== "/") {
      const [, name = item, fallback] = /^(\w+)=(.*)$/s.exec(item) ?? [];
      result.named.push({ name, default: fallback, byPosition, byKeyword: index > written.indexOf("/") });
    }
  }
  parsed.set(written, result);
  return result;
}

/** A call's arguments laid against one signature. */
export interface Match {
  signature: Signature;
  parameters: Parameter[];
  bound: Map<string, PlainNode>;
  unknown: Keyword[];
  doubled: Keyword[];
  surplus: PlainNode[];
  missing: string[];
}

export function matchSignature(signature: Signature, given: CallArguments, entry?: Entry): Match {
  const { named, morePositional, moreKeywords } = parametersOf(signature.parameters);
  const match: Match = {
    signature,
    parameters: named,
    bound: new Map(),
    unknown: [],
    doubled: [],
    surplus: [],
    missing: [],
  };
  for (const [index, node] of given.positional.entries()) {
    const parameter = named[index];
    if (parameter?.byPosition) match.bound.set(parameter.name, node);
    else if (!morePositional && !entry?.loose) match.surplus.push(node);
  }
  for (const keyword of given.keywords) {
    const names = [keyword.name, entry?.aliases?.[keyword.name]];
    const parameter = named.find(({ name, byKeyword }) => byKeyword && names.includes(name));
    if (parameter && match.bound.has(parameter.name)) match.doubled.push(keyword);
    else if (parameter) match.bound.set(parameter.name, keyword.value);
    else if (!moreKeywords && !entry?.also?.includes(keyword.name)) match.unknown.push(keyword);
  }
  if (!given.spread && !entry?.loose) {
    match.missing = named
      .filter((each) => each.default === undefined && !match.bound.has(each.name))
      .map(({ name }) => name);
  }
  return match;
}

export function mismatches({ unknown, doubled, surplus, missing }: Match): number {
  return unknown.length + doubled.length + surplus.length + missing.length;
}

/** Every overload that fits; if none does, the shown one that comes nearest. */
export function matchCall(entry: Entry, given: CallArguments): Match[] {
  const matches = (entry.signatures ?? []).map((signature) => matchSignature(signature, given, entry));
  const fitting = matches.filter((match) => mismatches(match) === 0);
  if (fitting.length > 0) return fitting;
  // A misspelt keyword leaves its parameter missing, which speaks for that overload and not against it.
  const distance = (match: Match): number =>
    mismatches(match) - 1.5 * Math.min(match.unknown.length, match.missing.length);
  const shown = matches.filter(({ signature }) => !signature.hidden);
  return shown.sort((a, b) => distance(a) - distance(b) || b.parameters.length - a.parameters.length).slice(0, 1);
}

export function fits(entry: Entry | undefined, given: CallArguments): boolean {
  return entry !== undefined && matchCall(entry, given).every((match) => mismatches(match) === 0);
}

export function describeSignatures(name: string, entry: Entry): string[] {
  return (entry.signatures ?? [])
    .filter(({ hidden }) => !hidden)
    .map(({ parameters }) => `${name}(${parameters.join(", ")})`);
}
