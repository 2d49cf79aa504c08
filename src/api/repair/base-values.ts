import type { Tree } from "../../change/tree.ts";
import { hunksBetween, splitLines } from "../../source/hunks.ts";
import type { Place } from "../../values/value.ts";
import type { BaseValue, BaseValues } from "../fault.ts";

const NUMBER = /(?<![\w.])\d[\d_]*(?:\.\d*)?(?:e[-+]?\d+)?/g;

function numbersIn(line: string): string[] {
  return line.match(NUMBER) ?? [];
}

/** A line without its numbers and comment, by which it is known again after they were edited. */
function outline(line: string): string {
  return line.replace(/#.*/, "").replace(NUMBER, "0").trim();
}

function baseValue({ file, node }: Place, baseText: string): BaseValue | undefined {
  const [baseLines, lines, line] = [splitLines(baseText), splitLines(file.text), node.line];
  const hunks = hunksBetween(baseText, file.text);
  const hunk = hunks.find(({ headStart, headCount }) => headStart <= line && line < headStart + headCount);
  if (!hunk) return undefined;
  const isAlike = (other: string): boolean => outline(other) === outline(lines[line - 1] ?? "");
  const place = lines.slice(hunk.headStart - 1, line - 1).filter(isAlike).length;
  const old = baseLines.slice(hunk.baseStart - 1, hunk.baseStart - 1 + hunk.baseCount).filter(isAlike)[place];
  const column = numbersIn(file.text.slice(file.text.lastIndexOf("\n", node.start) + 1, node.start)).length;
  const text = numbersIn(old ?? "")[column];
  if (text === undefined || text === node.text) return undefined;
  const written = hunks.flatMap(({ headStart, headCount }) => lines.slice(headStart - 1, headStart - 1 + headCount));
  return { text, isAlone: written.flatMap(numbersIn).filter((each) => each === node.text).length === 1 };
}

/** What the change replaced with each of these literals, for the numbers that it edited. */
export async function baseValuesOf(base: Tree, literals: readonly Place[]): Promise<BaseValues> {
  const values = new Map<Place["node"], BaseValue>();
  for (const literal of literals.filter(({ node }) => /^(integer|float)$/.test(node.type))) {
    const value = baseValue(literal, (await base.text(literal.file.path)) ?? "");
    if (value) values.set(literal.node, value);
  }
  return values;
}
