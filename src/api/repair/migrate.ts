import { argumentsOf, calleeOf, type Keyword } from "../../python/call-arguments.ts";
import { appendItem, operand, removeItem, replace } from "../../python/edits.ts";
import { possibleNames } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { scopeOf } from "../../python/scopes.ts";
import { referencesTo } from "../../python/source-file.ts";
import type { Migration } from "../../values/database/migrations.ts";
import { matchSignature, mismatches } from "../../values/signatures.ts";
import type { Place } from "../../values/value.ts";
import type { Patch } from "../fault.ts";
import { write } from "./writing.ts";

type Parts = Map<string, PlainNode | string>;

function holds({ when = {} }: Migration, parts: Parts): boolean {
  return Object.entries(when).every(([name, pattern]) => {
    const part = parts.get(name) ?? "";
    const forms = typeof part === "string" ? [part] : [part.text.replaceAll("'", '"'), ...possibleNames(part)];
    return forms.some((form) => new RegExp(`^(?:${pattern})$`, "s").test(form));
  });
}

function fill(place: Place, template: string, parts: Parts): Patch[] {
  return write(place, template, (name, isOperand) => {
    const part = parts.get(name) ?? "";
    if (typeof part === "string") return part;
    return isOperand || name === "self" ? operand(part) : part.text;
  });
}

/** For a call whose result was a tuple: the node that stands for its first item, and what else must change. */
function firstItem({ file, node }: Place, name: string): { node: PlainNode; also: Patch } | undefined {
  const { parent } = node;
  if (parent && [`${node.text}[0]`, `${node.text}.${name}`].includes(parent.text)) return { node: parent, also: [] };
  const targets = parent?.type === "assignment" ? parent.child("left") : undefined;
  const [first, ...rest] = targets?.type === "pattern_list" ? targets.children : [];
  const isUnused = (target: PlainNode): boolean =>
    referencesTo(file, target.text).every((use) => file.scopes.targets.has(use) || !scopeOf(node).contains(use));
  return targets && first && rest.every(isUnused) ? { node, also: [replace(targets, first.text)] } : undefined;
}

/** Applies the migrations that replace a whole call. */
export function rewriteCall(call: Place, migrations: readonly Migration[]): Patch[] {
  const given = argumentsOf(call.node);
  const receiver = call.node.child("function")?.child("object");
  return migrations.flatMap((migration) => {
    if (migration.call === undefined || calleeOf(call.node)?.field !== "function") return [];
    const list = call.node.child("arguments")?.children.map(({ text }) => text) ?? [];
    const parts: Parts = new Map([
      ["self", receiver ?? ""],
      ["...", list.join(", ")],
    ] as [string, PlainNode | string][]);
    if (migration.parameters) {
      const match = matchSignature({ parameters: migration.parameters }, given);
      if (given.spread || mismatches(match) > 0) return [];
      for (const { name, default: fallback = "" } of match.parameters)
        parts.set(name, match.bound.get(name) ?? fallback);
    }
    const target = migration.first ? firstItem(call, migration.first) : { node: call.node, also: [] };
    if (!target || !holds(migration, parts)) return [];
    return fill({ ...call, node: target.node }, migration.call, parts).map((patch) => [...patch, ...target.also]);
  });
}

/** Applies the migrations that replace `owner.member` with an expression. */
export function rewriteAttribute(place: Place, migrations: readonly Migration[]): Patch[] {
  const parts: Parts = new Map([["self", place.node.child("object") ?? ""]]);
  return migrations.flatMap(({ expression }) => (expression ? fill(place, expression, parts) : []));
}

export function renameKeyword({ node, name }: Keyword, to: string): Patch {
  return [{ start: node.start, end: node.start + name.length, text: to }];
}

/** Moves a constructor's keyword to the one call of a method on what it builds. */
function movedToMethod({ file, node }: Place, keyword: Keyword, method: string, to: string): Patch[] {
  const holder = node.parent?.type === "assignment" ? node.parent.child("left") : node;
  const calls = file.nodes.filter(
    (each) => each.type === "call" && each.child("function")?.text === `${holder?.text}.${method}`,
  );
  const [target] = calls.filter((each) => scopeOf(each) === scopeOf(node));
  return target && calls.length === 1
    ? [[removeItem(keyword.node), appendItem(target, `${to}=${keyword.value.text}`)]]
    : [];
}

/** Applies the migrations that rename, replace or drop one keyword argument. */
export function rewriteKeyword(call: Place, keyword: Keyword, migrations: readonly Migration[]): Patch[] {
  const parts: Parts = new Map(argumentsOf(call.node).keywords.map(({ name, value }) => [name, value]));
  parts.set("value", keyword.value);
  const items = /^(tuple|list)$/.test(keyword.value.type) ? keyword.value.children : [];
  for (const [index, item] of items.entries()) parts.set(`value.${index}`, item);
  return migrations.flatMap((migration) => {
    if (!isAbout(migration, keyword.name) || !holds(migration, parts)) return [];
    if (migration.method && migration.to) return movedToMethod(call, keyword, migration.method, migration.to);
    if (migration.to) return [renameKeyword(keyword, migration.to)];
    if (migration.arguments === "") return [[removeItem(keyword.node)]];
    const template = migration.arguments;
    if (!template) return [];
    const absorbed = argumentsOf(call.node).keywords.filter(
      ({ name }) => name !== "value" && template.includes(`{${name}}`),
    );
    return fill({ ...call, node: keyword.node }, template, parts).map((patch) => [
      ...patch,
      ...absorbed.map(({ node }) => removeItem(node)),
    ]);
  });
}

export function isAbout({ keyword }: Migration, name: string): boolean {
  return keyword?.split("|").includes(name) ?? false;
}

export function adviceOf(migrations: readonly Migration[]): string[] {
  return migrations.flatMap(({ advice }) => advice ?? []).slice(0, 1);
}
