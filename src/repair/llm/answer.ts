/** Turns the language model's answer into a draft, or says why it is none. */
import * as z from "zod";
import type { Tree } from "../../change/tree.ts";
import { splitLines } from "../../source/hunks.ts";
import { Draft } from "../draft.ts";
import type { Excerpts } from "./excerpts.ts";

const MOST_EDITS = 12;

const answer = z.object({
  edits: z.array(z.object({ path: z.string(), line: z.int(), endLine: z.int(), code: z.string() })).max(MOST_EDITS),
});
type Replacement = z.infer<typeof answer>["edits"][number];

/** For servers that can hold a model to a schema. The strict form wants every property required, and no others. */
export function schemaFor(excerpts: Excerpts): Record<string, unknown> {
  const object = (properties: object): Record<string, unknown> => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const line = { type: "integer" };
  const path = { type: "string", enum: [...excerpts.keys()] };
  return object({
    edits: {
      type: "array",
      maxItems: MOST_EDITS,
      items: object({ path, line, endLine: line, code: { type: "string" } }),
    },
  });
}

/** Without a schema, models put thoughts, prose or a fence around the JSON. */
function replacementsIn(text: string): Replacement[] | undefined {
  const start = [...text.matchAll(/\{\s*"edits"/g)].at(-1)?.index;
  try {
    return answer.parse(JSON.parse(text.slice(start, text.lastIndexOf("}") + 1))).edits;
  } catch {
    return undefined;
  }
}

/** Models often leave out the indentation of the first line, or of all. */
function indented(code: string, old: string): string[] {
  const lines = splitLines(code.replaceAll("\r\n", "\n"));
  const indent = /^\s*/.exec(old)?.[0] ?? "";
  if (/^\s/.test(code)) return lines;
  const restHasIt = !lines[0]?.endsWith(":") && lines.slice(1).every((line) => line.startsWith(indent));
  return lines.map((line, index) => (line && (index === 0 || !restHasIt) ? indent + line : line));
}

/** A string says what is wrong with the answer. */
export async function draftFrom(text: string, excerpts: Excerpts, head: Tree): Promise<Draft | string> {
  const replacements = replacementsIn(text);
  if (!replacements) return "the answer is not JSON of the form that was asked for";
  const files = new Map<string, string[]>();
  const unedited = new Map([...excerpts].map(([path, lines]) => [path, new Set(lines.keys())]));
  for (const { path, line, endLine, code } of replacements.toSorted((a, b) => b.line - a.line)) {
    for (let each = line; each === line || each <= endLine; each++) {
      if (endLine < line || !excerpts.get(path)?.has(each)) return "it edits lines outside the code that was shown";
      if (!unedited.get(path)?.delete(each)) return "two of its edits overlap";
    }
    // A patch is read by a person before it is applied, so it must show all that it does.
    if (/[^\P{C}\t\n]/u.test(code.replaceAll("\r\n", "\n"))) return "it holds control characters";
    const lines = files.get(path) ?? ((await head.text(path)) ?? "").split("\n");
    lines.splice(line - 1, endLine - line + 1, ...indented(code, lines[line - 1] ?? ""));
    files.set(path, lines);
  }
  const draft = await new Draft(head).withTexts(new Map([...files].map(([path, lines]) => [path, lines.join("\n")])));
  if (!draft) return "the code does not parse with it, or the file is generated";
  return (await draft.edits()).length > 0 ? draft : "it changes nothing";
}
