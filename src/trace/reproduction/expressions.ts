/** Python source for the runner's recipes. */
import type { Value } from "../protocol.ts";

export type Recipe = Value;

const tupleOf = (items: readonly unknown[]): string => `(${items.join(", ")}${items.length === 1 ? "," : ""})`;

export function literal(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${entries.join(", ")}}`;
}

/** A call of the runner's own function, which script.ts copies in. */
function tensor({ shape, dtype, high, fill }: Recipe, framework: string): string {
  const settings = Object.entries({ dtype, high, fill }).filter(([, value]) => value !== undefined);
  const given = [literal(shape), ...settings.map(([name, value]) => `${name}=${literal(value)}`)];
  return `${framework === "pytorch" ? "make_tensor" : "make_array"}(${given.join(", ")})`;
}

export function keywords(recipes: Record<string, Recipe>, framework: string): string[] {
  return Object.entries(recipes).map(([name, recipe]) => {
    const value = expression(recipe, framework);
    return /^[A-Za-z_]\w*$/.test(name) ? `${name}=${value}` : `**{${literal(name)}: ${value}}`;
  });
}

export function expression(recipe: Recipe, framework: string): string {
  const { shape, items, symbol, args, fields, file, section = [], value, tuple } = recipe;
  if (shape) return tensor(recipe, framework);
  const parts = items?.map((item) => expression(item, framework)) ?? (Array.isArray(value) && value.map(literal));
  if (parts) return tuple ? tupleOf(parts) : `[${parts.join(", ")}]`;
  const named = keywords(fields ?? {}, framework);
  if (symbol) {
    const made = `pkgutil.resolve_name(${literal(symbol)})${args ? `(${keywords(args, framework).join(", ")})` : ""}`;
    return named.length > 0 ? `with_fields(${[made, ...named].join(", ")})` : made;
  }
  if (fields) return `Section(${named.join(", ")})`;
  return file ? `read_config(${literal(file)})${section.map((key) => `[${literal(key)}]`).join("")}` : literal(value);
}
