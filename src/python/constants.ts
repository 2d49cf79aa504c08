import type { PlainNode } from "./plain-tree.ts";

export type Constant = string | number | boolean | null;

/** The value of a literal; nothing for bytes, f-strings, strings with escapes, and anything else. */
export function literalOf(node: PlainNode): Constant | undefined {
  switch (node.type) {
    case "true":
    case "false":
      return node.type === "true";
    case "none":
      return null;
    case "integer":
    case "float": {
      const value = Number(node.text.replaceAll("_", ""));
      return Number.isFinite(value) ? value : undefined;
    }
    case "string":
      return /^[ur]?(["'])([^\\"']*)\1$/i.exec(node.text)?.[2];
    default:
      return undefined;
  }
}

export function operatorOf(node: PlainNode): string {
  const [left, right] = node.children;
  const between = right ? node.source.slice(left?.end, right.start) : node.source.slice(node.start, left?.start);
  return between.replace(/#.*|[\s\\]/g, "");
}

export function calculate(left: number, operator: string, right: number): number | undefined {
  const results: Record<string, number> = {
    "+": left + right,
    "-": left - right,
    "*": left * right,
    "/": left / right,
    "//": Math.floor(left / right),
    "**": left ** right,
  };
  return Number.isFinite(results[operator]) ? results[operator] : undefined;
}

/** Of anything that JSON can hold. */
export function pythonLiteral(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(pythonLiteral).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${pythonLiteral(key)}: ${pythonLiteral(item)}`);
  return `{${entries.join(", ")}}`;
}
