import fc from "fast-check";
import { expect, test } from "vitest";
import { type PlainNode, parsePlain } from "../../src/python/plain-tree.ts";

const LINES = [
  ...["import a\n", "x = 1; y = f'{x}'\n", "# note\n", "    # note\n", "\n", "@d\n", "z = \\\n", '"""\n', "(\n", ")\n"],
  ...["def f():\n    return 1\n", "class A:\n    b = 2\n", "if x:\n    pass\n", "else:\n    pass\n", "    c = 3\n"],
];

function outline(root: PlainNode | undefined): string[] | undefined {
  return root?.descendants().map(({ type, field, start, end, parent }) => `${[type, field, start, end, parent?.type]}`);
}

test("a tree made from another version's is the tree that parsing the whole text gives", async () => {
  const lines = fc.array(fc.constantFrom(...LINES), { maxLength: 3 }).map((chosen) => chosen.join(""));
  let runs = 0;
  const property = fc.asyncProperty(lines, lines, lines, lines, async (top, old, fresh, bottom) => {
    // Trees are remembered by their text, so the two get first lines that differ only in a digit.
    const text = (middle: string, digit: number): string => `n = ${runs}${digit}\n${top}${middle}${bottom}m = 0\n`;
    runs++;
    const derived = await parsePlain("a.py", text(fresh, 0), await parsePlain("a.py", text(old, 0)));
    expect(outline(derived)).toEqual(outline(await parsePlain("a.py", text(fresh, 1))));
  });
  await fc.assert(property, { numRuns: 600, seed: 1 });
});
