/** Checks requests against GitHub's own description of its REST API. */
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { openApiFile } from "../../../scripts/github-test-tools.js";

interface Parameter {
  $ref?: string;
  name: string;
  in: string;
  required?: boolean;
  schema: object;
}

interface Operation {
  operationId: string;
  parameters?: Parameter[];
  requestBody?: { required?: boolean; content: Record<string, { schema: object }> };
}

export interface Match {
  operationId: string;
  parameters: Record<string, string>;
  /** Why GitHub would refuse it. */
  violation?: string;
}

export const description = JSON.parse(readFileSync(openApiFile(), "utf8"));
const options = { strict: false, validateFormats: false, validateSchema: false };
const validators = { body: new Ajv(options), text: new Ajv({ ...options, coerceTypes: true }) };

/** What a `$ref` points to, or else the value itself. */
export function followed<T>(value: T): T {
  const { $ref } = (value ?? {}) as { $ref?: string };
  return $ref
    ? followed(
        $ref
          .split("/")
          .slice(1)
          .reduce((node, name) => node[name], description),
      )
    : value;
}

function resolved<T>(given: T): T {
  const value = followed(given);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(resolved) as T;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, resolved(inner)])) as T;
}

// Literal parts win over parameters, as in GitHub's router.
const routes = Object.entries(description.paths as Record<string, Record<string, Operation>>)
  .map(([path, methods]) => ({
    methods,
    names: [...path.matchAll(/\{(.+?)\}/g)].map(([, name = ""]) => name),
    pattern: new RegExp(`^${path.replace(/\{.+?\}/g, "([^/]+)")}$`),
  }))
  .sort((a, b) => a.names.length - b.names.length);

const expanded = new Map<Operation, Operation>();

function violationOf(raw: Operation, given: Record<string, string>, body: unknown): string | undefined {
  const operation = expanded.get(raw) ?? resolved({ ...raw, responses: undefined });
  expanded.set(raw, operation);
  for (const [name, value] of Object.entries(given)) {
    const parameter = operation.parameters?.find((each) => each.name === name);
    if (!parameter) return `there is no parameter ${name}`;
    if (!validators.text.validate(parameter.schema, value)) return `${name} ${validators.text.errorsText()}`;
  }
  const schema = operation.requestBody?.content["application/json"]?.schema;
  if (!schema || (body === undefined && !operation.requestBody?.required)) return undefined;
  const unknown = Object.keys(body ?? {}).find(
    (name) => !(name in ((schema as { properties?: object }).properties ?? {})),
  );
  if (unknown) return `there is no field ${unknown}`;
  return validators.body.validate(schema, body) ? undefined : validators.body.errorsText();
}

export function matchOperation(method: string, path: string, query: URLSearchParams, body: unknown): Match | undefined {
  for (const { methods, names, pattern } of routes) {
    const operation = methods[method.toLowerCase()];
    const values = operation && pattern.exec(path)?.slice(1).map(decodeURIComponent);
    if (!operation || !values) continue;
    const parameters = Object.fromEntries([...names.map((name, index) => [name, values[index]]), ...query]);
    return { operationId: operation.operationId, parameters, violation: violationOf(operation, parameters, body) };
  }
  return undefined;
}
