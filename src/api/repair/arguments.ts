import { argumentsOf, type Keyword } from "../../python/call-arguments.ts";
import { after, appendItem, before, removeItem } from "../../python/edits.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { nearest, spelledOut } from "../../support/nearest.ts";
import type { Entry } from "../../values/database/facts.ts";
import { type Migration, synonyms } from "../../values/database/migrations.ts";
import { type Match, matchCall, mismatches, type Parameter } from "../../values/signatures.ts";
import type { Place } from "../../values/value.ts";
import type { Patch } from "../fault.ts";
import { isAbout, renameKeyword, rewriteCall, rewriteKeyword } from "./migrate.ts";

/** A call that does not fit its function. */
export interface Misfit {
  call: Place;
  entry: Entry;
  match: Match;
  migrations: Migration[];
  /** The function in the latest earlier release that accepts what this one refuses. */
  earlier?: Entry;
}

const TAKES_SEQUENCE = /^(tensors|arrays|tup|values|transforms|modules|datasets|layers)$/;
const SEQUENCE_OF_SIZES = /^(milestones|lengths|boundaries)$/;

export function freeKeywords({ match }: Misfit): string[] {
  return match.parameters.filter(({ name, byKeyword }) => byKeyword && !match.bound.has(name)).map(({ name }) => name);
}

function earlierMatch({ earlier, call }: Misfit): Match | undefined {
  return earlier && matchCall(earlier, argumentsOf(call.node))[0];
}

function byPosition(parameters: Parameter[]): string[] {
  return parameters.filter((parameter) => parameter.byPosition).map(({ name }) => name);
}

/** The new name of a parameter that kept its place between two that kept their names. */
function renamedInPlace(misfit: Misfit, name: string): string[] {
  const [old, now] = [byPosition(earlierMatch(misfit)?.parameters ?? []), byPosition(misfit.match.parameters)];
  const index = old.indexOf(name);
  const successor = now[index];
  const isSamePlace =
    old[index - 1] === now[index - 1] && old[index + 1] === now[index + 1] && old.length === now.length;
  return successor && isSamePlace && !old.includes(successor) ? [successor] : [];
}

export function keywordPatches(misfit: Misfit, keyword: Keyword): Patch[] {
  const { call, entry, match, migrations, earlier } = misfit;
  const whole = rewriteCall(call, migrations);
  const migrated = [...rewriteKeyword(call, keyword, migrations), ...whole];
  const oldDefault = earlierMatch(misfit)?.parameters.find(({ name }) => name === keyword.name)?.default;
  const dropped = oldDefault === keyword.value.text.replaceAll('"', "'") ? [[removeItem(keyword.node)]] : [];
  if (migrations.some((migration) => isAbout(migration, keyword.name))) return [...migrated, ...dropped];

  const given = argumentsOf(call.node);
  const isNext =
    match.parameters[given.positional.length]?.name === keyword.name && keyword.node === given.keywords[0]?.node;
  if (isNext) return [[{ start: keyword.node.start, end: keyword.value.start, text: "" }]];

  // Another overload may be the one that takes the keyword that was meant.
  const overloads = (entry.signatures ?? []).flatMap(({ parameters, hidden }) =>
    hidden ? [] : parameters.map((each) => each.split("=")[0] ?? ""),
  );
  const free = [
    ...new Set([...freeKeywords(misfit), ...overloads.filter((name) => /^\w/.test(name) && !match.bound.has(name))]),
  ];
  const sameWord = synonyms("keywords", keyword.name).filter((name) => free.includes(name));
  const longer = free.filter(
    (name) => keyword.name.length > 4 && name.startsWith(keyword.name) && name[keyword.name.length] !== "_",
  );
  // It stands just where the one missing argument belongs.
  const fillsGap =
    `${match.missing}` ===
    match.parameters[given.positional.length + given.keywords.findIndex(({ node }) => node === keyword.node)]?.name;
  const isSize = !/^(string|true|false|none)$/.test(keyword.value.type) && !SEQUENCE_OF_SIZES.test(`${match.missing}`);
  const guesses = earlier
    ? [...renamedInPlace(misfit, keyword.name), ...sameWord.slice(0, 1)]
    : [
        sameWord[0] ??
          nearest(keyword.name, free).sure ??
          spelledOut(keyword.name, free) ??
          (longer.length === 1 ? longer[0] : fillsGap && isSize ? match.missing[0] : undefined),
      ];
  return [...whole, ...guesses.flatMap((name) => (name ? [renameKeyword(keyword, name)] : [])), ...dropped];
}

/** Makes one list of the leading arguments. */
export function gathered(nodes: readonly PlainNode[], brackets = "[]"): Patch[] {
  const [first, last] = [nodes[0], nodes.at(-1)];
  return first && last && nodes.length > 1
    ? [[before(first, brackets.charAt(0)), after(last, brackets.charAt(1))]]
    : [];
}

/** For arguments that are doubled, surplus or missing. */
export function placementPatches(misfit: Misfit): Patch[] {
  const { call, match, migrations } = misfit;
  const { positional } = argumentsOf(call.node);
  const patches = rewriteCall(call, migrations);
  const old = earlierMatch(misfit);
  if (old && mismatches(old) === 0) {
    // The parameters were reordered or became keyword-only, so name the arguments as the old release read them.
    const moved = positional.findIndex(
      (_, index) => old.parameters[index]?.name !== byPosition(match.parameters)[index],
    );
    const names =
      moved < 0
        ? []
        : positional.slice(moved).map((node, index) => before(node, `${old.parameters[moved + index]?.name}=`));
    if (names.length > 0) patches.push(names);
  }
  if (TAKES_SEQUENCE.test(match.parameters[0]?.name ?? "") && !/^(list|tuple)/.test(positional[0]?.type ?? "")) {
    patches.push(...gathered(positional.filter(({ text }) => !/^-?\d+$/.test(text))));
  }
  const padding = match.bound.get("padding");
  if (
    `${match.missing}` === "kernel_size" &&
    padding?.type === "integer" &&
    !match.bound.has("stride") &&
    !match.bound.has("dilation")
  ) {
    // This is the kernel for which that padding keeps the size.
    const kernel = 2 * Number(padding.text) + 1;
    const last = positional[match.parameters.findIndex(({ name }) => name === "kernel_size") - 1];
    patches.push([last ? after(last, `, ${kernel}`) : appendItem(call.node, `kernel_size=${kernel}`)]);
  }
  // The enclosing function was given it, under the same name, and only forgot to pass it on.
  const isAtHand = (name: string): boolean =>
    name.length > 3 &&
    call.file.scopes.reaching(name, call.node).some(({ kind }) => kind === "parameter") &&
    !call.node.descendants().some(({ text }) => text === name);
  if (match.missing.length === 1 && match.missing.every(isAtHand))
    patches.push([appendItem(call.node, `${match.missing}=${match.missing}`)]);
  const repeated = match.doubled.filter(({ name, value }) => match.bound.get(name)?.text === value.text);
  if (repeated.length > 0) patches.push(repeated.map(({ node }) => removeItem(node)));
  const keywordOnly = match.parameters.filter(
    ({ name, byPosition }) => !byPosition && name !== "out" && !match.bound.has(name),
  );
  const [surplus] = match.surplus;
  if (surplus && match.surplus.length === 1 && keywordOnly.length === 1)
    patches.push([before(surplus, `${keywordOnly[0]?.name}=`)]);
  return patches;
}
