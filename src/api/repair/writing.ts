import { type FileSplice, replace } from "../../python/edits.ts";
import { LIBRARY_NAMES, spelling } from "../../python/spelling.ts";
import type { Place, Value } from "../../values/value.ts";
import type { Patch } from "../fault.ts";

/** Gives another value to a constant that comes from one literal, wherever that stands. */
export function rewriteConstant(known: Value | undefined, value: string | number | undefined): Patch[] {
  const [origin, ...others] = known?.kind === "constant" ? known.origins : [];
  if (known?.kind !== "constant" || !origin || others.length > 0 || value === undefined) return [];
  // A repeated path must stay the same path.
  const isPath = typeof value === "string" && value.includes(".");
  const nodes = isPath
    ? origin.file.nodes.filter(({ type, text }) => type === "string" && text === origin.node.text)
    : [origin.node];
  const text = origin.node.text.replace(String(known.value), () => String(value));
  return [nodes.map((node) => replace(node, text))];
}

/** Replaces a node with code in which libraries' names are written in full and `{name}` stands for one of `parts`. */
export function write(
  place: Place,
  template: string,
  parts: (name: string, isOperand: boolean) => string = String,
): Patch[] {
  const imports = new Map<string, FileSplice>();
  let isPossible = true;
  const text = template
    .replace(LIBRARY_NAMES, (dotted) => {
      const spelled = spelling(place.node, dotted);
      for (const splice of spelled?.imports ?? []) imports.set(splice.text, splice);
      isPossible &&= spelled !== undefined;
      return spelled?.text ?? "";
    })
    .replace(/\{([\w.:]+)\}(?=(\.|\[| [-+*/@]|))/g, (_, name: string, next: string) => parts(name, next !== ""))
    .replace(/, \)$/, ")");
  return isPossible ? [[replace(place.node, text), ...imports.values()]] : [];
}
