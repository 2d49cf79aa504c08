/** The form of a model's answers. */
import * as z from "zod";

/** For servers that can hold a model to a schema. They differ in the keywords that they take, so it has the fewest. */
export function schemaOf(answer: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(answer, {
    override({ jsonSchema }) {
      for (const keyword of ["minimum", "maximum", "minLength", "maxLength", "maxItems", "default"] as const)
        delete jsonSchema[keyword];
    },
  });
  return schema;
}

/** The last object that starts with one of these keys. Without a schema, models put thoughts, prose or a fence around it. */
export function objectIn(text: string, keys: readonly string[]): unknown {
  const starts = [...text.matchAll(new RegExp(`\\{\\s*"(${keys.join("|")})"`, "g"))].slice(-5).reverse();
  const ends = [...text.matchAll(/\}/g)].slice(-20).reverse();
  for (const start of starts) {
    for (const end of ends) {
      try {
        return JSON.parse(text.slice(start.index, end.index + 1));
      } catch {
        // Prose after it may hold braces too.
      }
    }
  }
  return undefined;
}
