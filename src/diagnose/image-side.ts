import type { Tree } from "../change/tree.ts";
import { argumentsOf } from "../python/call-arguments.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { suggests } from "../python/vocabulary.ts";
import type { Problem } from "./problem.ts";

/** The variable, parameter or command-line option that a number is given to. */
function nameOf(number: PlainNode): string | undefined {
  const holder = number.parent?.is("tuple", "list") ? number.parent.parent : number.parent;
  const name = (holder?.child("name") ?? holder?.child("left"))?.text;
  const call = name === "default" && holder?.is("keyword_argument") ? holder.parent?.parent : undefined;
  return call ? argumentsOf(call).positional.at(-1)?.text.slice(1, -1) : name;
}

/** Where the project sets the size of the images that have become too small, as a detail of the finding. */
export async function imageSideOf({ head, comparison }: Problem, tree: Tree): Promise<string[]> {
  const shape = head.inputs[0]?.shape ?? [];
  if (shape.length < 4) return [];
  for (const path of new Set([comparison.target.path, ...(head.failure?.frames ?? []).map((frame) => frame.path)])) {
    const numbers = (await parsePlain(path, (await tree.text(path)) ?? ""))?.find("integer") ?? [];
    for (const number of numbers.filter(({ text }) => Number(text) === shape.at(-1))) {
      const name = nameOf(number);
      if (suggests(name, "resolution") || (suggests(name, "image") && suggests(name, "size"))) {
        return [`the input is ${shape.slice(2).join(" × ")}, as \`${name}\` says at ${path}:${number.line}`];
      }
    }
  }
  return [];
}
