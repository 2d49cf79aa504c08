import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { UserError } from "../support/errors.ts";

function keyName(path: readonly PropertyKey[]): string {
  const part = (key: PropertyKey): string =>
    typeof key === "number" ? `[${key}]` : `.${/^[\w-]+$/.test(String(key)) ? String(key) : JSON.stringify(key)}`;
  return path.map(part).join("").slice(1);
}

function describe(issue: z.core.$ZodIssue, outer: readonly PropertyKey[]): string {
  const path = [...outer, ...issue.path];
  if (issue.code === "unrecognized_keys") return `unknown key \`${keyName([...path, ...issue.keys.slice(0, 1)])}\``;
  const reason = issue.code === "invalid_key" ? (issue.issues[0] ?? issue) : issue;
  return `\`${keyName(path)}\`: ${reason.message.replace(/^Invalid (input|option): /, "")}`;
}

/** Validates the table at `section` of a TOML file; nothing if the file has no such table. */
export function parseTable<T>(schema: z.ZodType<T>, path: string, text: string, section: string[]): T | undefined {
  let table: unknown;
  try {
    table = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new UserError(`${path}:${error.line}: ${error.message.split("\n")[0]}`);
  }
  for (const key of section) table = (table as Record<string, unknown> | undefined)?.[key];
  if (table === undefined) return undefined;
  const result = schema.safeParse(table);
  if (result.success) return result.data;
  throw new UserError(
    `${path}: ${result.error.issues
      .map((issue) => describe(issue, section))
      .slice(0, 3)
      .join("; ")}`,
  );
}
