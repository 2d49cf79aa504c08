/** Holds replies to GitHub's own description, so that a stand-in cannot share our mistakes about them. */
import { description, followed } from "./openapi.ts";

interface Schema {
  type?: string;
  nullable?: boolean;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

interface Content {
  schema?: Schema;
  examples?: Record<string, { value: unknown }>;
}

interface Operation {
  operationId: string;
  responses: Record<string, { content?: Record<string, Content> }>;
}

const operations = new Map(
  Object.values(description.paths as Record<string, Record<string, Operation>>)
    .flatMap((methods) => Object.values(methods))
    .map((operation) => [operation.operationId, operation]),
);

function successOf(operationId: string): { status: number; content?: Content } {
  const responses = Object.entries(operations.get(operationId)?.responses ?? {});
  const [status = "200", response] = responses.find(([code]) => code.startsWith("2")) ?? [];
  return { status: Number(status), content: followed(response)?.content?.["application/json"] };
}

const typeOf = (value: unknown): string =>
  Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;

/** Not a validator's job: a stand-in may leave out required fields, and what it adds is dropped. */
function described(value: unknown, given: Schema, at: string): unknown {
  const schema = followed(given);
  const choices = schema.anyOf ?? schema.oneOf;
  if (value === undefined || (value === null && schema.nullable)) return value;
  if (schema.allOf) return Object.assign({}, ...schema.allOf.map((part) => described(value, part, at)));
  for (const [index, choice] of choices?.entries() ?? []) {
    try {
      return described(value, choice, at);
    } catch (error) {
      if (index + 1 === choices?.length) throw error;
    }
  }
  const isOfType = [undefined, typeOf(value), typeof value].includes(schema.type) && value !== null;
  if (!isOfType || schema.enum?.includes(value) === false) throw new Error(`${at} cannot be ${JSON.stringify(value)}`);
  if (Array.isArray(value)) return value.map((item) => described(item, schema.items ?? {}, `${at}[]`));
  if (typeof value !== "object" || !schema.properties) return value;
  const fields = Object.entries(schema.properties).filter(([name]) => name in value);
  return Object.fromEntries(
    fields.map(([name, inner]) => [name, described(value[name as never], inner, `${at}.${name}`)]),
  );
}

/** Only what GitHub could send of a reply. Throws where a field has a type or a value that it never has there. */
export function asDescribed(operationId: string, reply: unknown): unknown {
  const { schema } = successOf(operationId).content ?? {};
  return schema ? described(reply, schema, operationId) : reply;
}

/** The first example that GitHub gives of the operation's success. */
export function exampleOf(operationId: string): { status: number; body: unknown } {
  const { status, content } = successOf(operationId);
  return { status, body: followed(Object.values(content?.examples ?? {})[0])?.value };
}
