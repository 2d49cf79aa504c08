/** Writes zod schemas as types that Python 3.9 can run with its standard library alone. */
import * as z from "zod";

type Schema = z.core.JSONSchema.JSONSchema;

const LONGEST_LINE = 120;
const SCALARS: Record<string, string> = {
  string: "str",
  integer: "int",
  number: "float",
  boolean: "bool",
  null: "None",
};

const capitalised = (text: string): string => text.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
const tagsOf = (schema: Schema): unknown[] => schema.enum ?? [schema.const];

/** Laid out as Ruff would. */
function alias(name: string, form: string, items: readonly string[]): string {
  const line = `${name} = ${form}[${items.join(", ")}]`;
  return line.length <= LONGEST_LINE ? line : `${name} = ${form}[\n${items.map((item) => `    ${item},\n`).join("")}]`;
}

class Module {
  readonly literals: string[] = [];
  readonly classes: string[] = [];
  readonly unions: string[] = [];

  define(name: string, schema: Schema): void {
    if (schema.enum) this.literal(name, schema.enum);
    else if (schema.oneOf) this.taggedUnion(name, schema.oneOf);
    else this.record(name, schema);
  }

  private literal(name: string, values: readonly unknown[]): void {
    this.literals.push(
      alias(
        name,
        "Literal",
        values.map((value) => JSON.stringify(value)),
      ),
    );
  }

  /** A member goes by its first tag, or by `Plain` if it has nothing else. */
  private taggedUnion(name: string, members: readonly Schema[]): void {
    const tags = members.map(({ properties }) => tagsOf(properties?.kind as Schema));
    const names = members.map((member, index) => {
      const isPlain = Object.keys(member.properties ?? {}).length === 1;
      if (!isPlain) return this.record(`${capitalised(String(tags[index]?.[0]))}${name}`, member);
      this.literal(`Plain${name}Kind`, tags[index] ?? []);
      return this.record(`Plain${name}`, { ...member, properties: { kind: { $ref: `Plain${name}Kind` } } });
    });
    this.literal(`${name}Kind`, tags.flat());
    this.unions.push(alias(name, "Union", names));
  }

  /** Before Python 3.11, the keys that are required need a class of their own. */
  private record(name: string, { properties = {}, required = [] }: Schema): string {
    const lines = (isRequired: boolean): string =>
      Object.entries(properties)
        .filter(([key]) => required.includes(key) === isRequired)
        .map(([key, schema]) => `\n    ${key}: ${this.annotation(schema as Schema, name + capitalised(key))}`)
        .join("");
    const [needed, optional] = [lines(true), lines(false)];
    if (needed) this.classes.push(`class ${optional && "_"}${name}(TypedDict):${needed}`);
    if (optional) this.classes.push(`class ${name}(${needed ? `_${name}` : "TypedDict"}, total=False):${optional}`);
    return name;
  }

  /** `name` is for a record that has none. */
  private annotation(schema: Schema, name: string): string {
    const of = (part: unknown): string => this.annotation(part as Schema, name.replace(/s$/, ""));
    if (schema.$ref) return schema.$ref;
    if (schema.anyOf) return schema.anyOf.map(of).join(" | ");
    if (schema.enum || "const" in schema)
      return `Literal[${tagsOf(schema)
        .map((tag) => JSON.stringify(tag))
        .join(", ")}]`;
    if (schema.prefixItems) return `tuple[${schema.prefixItems.map(of).join(", ")}]`;
    if (schema.items) return `list[${of(schema.items)}]`;
    if (schema.properties) return this.record(name, schema);
    if (schema.type === "object") return `dict[str, ${of(schema.additionalProperties)}]`;
    if (schema.whole) return "int";
    return schema.type
      ? [schema.type]
          .flat()
          .map((type) => SCALARS[type])
          .join(" | ")
      : "Any";
  }
}

/** The schemas as they are written, before defaults are filled in. */
export function pythonTypes(named: Record<string, z.ZodType>): string {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(named)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { io: "input" });
  const module = new Module();
  for (const name of Object.keys(named)) module.define(name, schemas[name] as Schema);
  return [module.literals.join("\n"), ...module.classes, module.unions.join("\n")].join("\n\n\n");
}
