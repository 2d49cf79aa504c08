/** Turns the language model's answer into a draft, or says why it is none. */
import * as z from "zod";
import type { Tree } from "../../change/tree.ts";
import { objectIn, schemaOf } from "../../llm/answers.ts";
import type { Excerpts } from "../../llm/excerpts.ts";
import type { Draft } from "../draft.ts";
import { draftOf } from "../replacements.ts";

const answer = z.object({
  edits: z.array(z.object({ path: z.string(), line: z.int(), endLine: z.int(), code: z.string() })),
});

export const ANSWER_SCHEMA = schemaOf(answer);

/** A string says what is wrong with the answer. */
export async function draftFrom(text: string, excerpts: Excerpts, head: Tree): Promise<Draft | string> {
  const edits = answer.safeParse(objectIn(text, ["edits"])).data?.edits;
  if (!edits) return "the answer is not JSON of the form that was asked for";
  const replacements = edits.map(({ code, ...place }) => ({ ...place, text: code }));
  return draftOf(replacements, head, (path, line) => excerpts.has(path, line));
}
