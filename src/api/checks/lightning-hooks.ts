import { after, removeItem } from "../../python/edits.ts";
import { decoratorNames } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { referencesTo, type SourceFile } from "../../python/source-file.ts";
import type { Parameters } from "../../values/signatures.ts";
import type { Patch } from "../fault.ts";

/** The methods that Lightning 2 calls with just the arguments that it declares. */
export const LIGHTNING_HOOK = /^(on_\w+|setup|teardown|optimizer_(step|zero_grad)|lr_scheduler_step)$/;

function nameOf(parameter: PlainNode): string {
  return /^\w*/.exec(parameter.text)?.[0] ?? "";
}

/** Why a hook cannot take what Lightning passes to it, if it cannot. */
export function hookMisfit(
  file: SourceFile,
  method: PlainNode,
  { named, morePositional }: Parameters,
): { complaint: string; patches: Patch[] } | undefined {
  const all = method.child("parameters")?.children ?? [];
  const [own, last] = [all.slice(1), all.at(-1)];
  const isPlain = decoratorNames(method).every((name) => /^(override|rank_zero_only|no_grad)$/.test(name));
  if (!last || !isPlain || morePositional || all.some((parameter) => nameOf(parameter) === "")) return undefined;
  const passed = named.map(({ name }) => name);
  const call = `calls \`${method.child("name")?.text}(${passed.join(", ")})\``;

  if (own.filter((parameter) => !parameter.child("value")).length > passed.length) {
    const unknown = own.filter((parameter) => !passed.includes(nameOf(parameter)));
    const extra = unknown.length === own.length - passed.length ? unknown : own.slice(passed.length);
    const isUsed = (parameter: PlainNode): boolean =>
      referencesTo(file, nameOf(parameter)).some((use) => method.child("body")?.contains(use));
    return {
      complaint: `${call}, and passes no \`${extra.map(nameOf).join("`, `")}\``,
      patches: extra.some(isUsed) ? [] : [extra.map(removeItem)],
    };
  }
  const untaken = named.slice(own.length).filter((parameter) => parameter.default === undefined);
  if (untaken.length === 0) return undefined;
  const isStart = own.every((parameter, index) => nameOf(parameter) === passed[index] && !parameter.child("value"));
  return {
    complaint: `${call}, and this method takes fewer arguments`,
    patches: isStart ? [[after(last, untaken.map(({ name }) => `, ${name}`).join(""))]] : [],
  };
}
