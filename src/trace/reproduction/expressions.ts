/** Python source for the runner's recipes; `Value` in its protocol.py describes them. */

export interface Recipe {
  shape?: number[];
  dtype?: string;
  high?: number;
  fill?: string;
  value?: unknown;
  items?: Recipe[];
  fields?: Record<string, Recipe>;
  symbol?: string;
  args?: Record<string, Recipe>;
  file?: string;
  section?: string[];
  tuple?: boolean;
}

const tupleOf = (items: readonly unknown[]): string => `(${items.join(", ")}${items.length === 1 ? "," : ""})`;

export function literal(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`);
  return `{${entries.join(", ")}}`;
}

function tensor({ shape = [], dtype = "float32", high = 2, fill }: Recipe, framework: string): string {
  const [size, isFloat] = [tupleOf(shape), /float|complex/.test(dtype)];
  if (framework !== "pytorch") {
    const drawn = isFloat ? `numpy.random.random(${size})` : `numpy.random.randint(0, ${high}, ${size})`;
    return `${fill ? `numpy.ones(${size})` : drawn}.astype(${literal(dtype)})`;
  }
  const cast = dtype === (isFloat ? "float32" : "int64") && !fill ? "" : `.to(torch.${dtype.replace(/\W/g, "")})`;
  const filled: Record<string, string> = {
    lengths: `(${high} - torch.arange(${shape[0]})).clamp(min=1)`,
    boxes: `torch.rand(${size}) * 8 + torch.tensor([0, 0, 16, 16])`,
    causal: `torch.ones(${size}).tril()${cast}`,
    padded: `padded(${size})${cast}`,
    padding: `(~padded(${size}))${cast}`,
  };
  return filled[fill ?? ""] ?? (isFloat ? `torch.rand(${size})` : `torch.randint(${high}, ${size})`) + cast;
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
