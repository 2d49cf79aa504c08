import { expect, test } from "vitest";
import { applyEdits } from "../../src/source/edits.ts";
import { editsBetween, lineInBase, splitLines } from "../../src/source/hunks.ts";
import { sourceText } from "../../src/source/source-text.ts";
import { changeOf } from "../support/change.ts";
import { notebookOf } from "../support/notebook.ts";

const viewOf = (saved: string): string => sourceText("a.ipynb", Buffer.from(saved)) ?? "unreadable";
const codeOf = (saved: string): string[] => splitLines(viewOf(saved)).filter(Boolean);

test.each([
  ["LF", (text: string) => text],
  ["CRLF and a byte-order mark", (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("code stands on the lines where the file has it, saved with %s", (_, save) => {
  const markdown = { cell_type: "markdown", metadata: {}, source: ["import nothing"] };
  const saved = save(notebookOf([markdown, "import torch\nx = 'é'\n", "y = 2"], { outputs: ["z = 3\n"] }));
  const view = splitLines(viewOf(saved));
  expect(view.filter(Boolean)).toEqual(["import torch", "x = 'é'", "y = 2"]);
  for (const [index, code] of view.entries()) expect(saved.split("\n")[index]).toContain(code);
});

test.each([
  [
    "%matplotlib inline\n!pip install a \\\n  b\npip install c",
    ["# %matplotlib inline", "# !pip install a \\", "#   b", "# pip install c"],
  ],
  ["if x:\n    !echo it's\nmodel?", ["if x:", "    pass  # !echo it's", "# model?"]],
  ["files = !ls", ["files = ...  # !ls"]],
  ["%%time\nfit()", ["# %%time", "fit()"]],
  ["%%bash\nfor a in b; do", ["# %%bash", "# for a in b; do"]],
  ["  x = 1\n  y = 2", ["if True:", "  x = 1", "  y = 2"]],
  ["x = 1\nfrom __future__ import annotations", ["x = 1", "# from __future__ import annotations"]],
])("%j is read as plain Python", (cell, code) => {
  expect(codeOf(notebookOf([cell]))).toEqual(code);
});

test.each(["x = (a\n% b\n!= c)", 'x = """#\n%d\n!"""\n', "x = a \\\n% b", "run = 1\nenv -= 1\ncat (x)"])(
  "%j only looks like a magic",
  (cell) => {
    expect(codeOf(notebookOf([cell]))).toEqual(splitLines(cell));
  },
);

test("NaN and Infinity, which Python writes into JSON, are read", () => {
  const saved = notebookOf(['x = "NaN"']).replace('"outputs": []', '"outputs": [NaN, -Infinity]');
  expect(codeOf(saved)).toEqual(['x = "NaN"']);
});

test("another kernel's notebook has no Python, and broken JSON has no text", () => {
  expect(viewOf(notebookOf(["x <- 1"]).replace('"language": "python"', '"language": "R"'))).toBe("");
  expect(viewOf(notebookOf(["x = 1"]).slice(0, -5))).toBe("unreadable");
  expect(viewOf(notebookOf(["x = 1"]).replace('"code"', '"Code"'))).toBe("unreadable");
});

test("an insertion before a cell, beside a magic, keeps the magic and the cells", () => {
  const saved = notebookOf(["%time\nx = 1", "y = 2"]);
  const wanted = viewOf(saved).replace("# %time\n", "import os\n# %time\n").replace("y = 2", "y = 3\nz = 4");
  const edited = applyEdits(Buffer.from(saved), editsBetween("a.ipynb", viewOf(saved), wanted));
  expect(edited.toString()).toBe(notebookOf(["import os\n%time\nx = 1", "y = 3\nz = 4"]));
});

test("new outputs are no change, and do not make the code around an edit look new", async () => {
  const base = { "a.ipynb": notebookOf(["a = 1", "b = 2", "c = 3"]) };
  const outputs = Array.from({ length: 50 }, String);
  expect((await changeOf(base, { "a.ipynb": notebookOf(["a = 1", "b = 2", "c = 3"], { outputs }) })).files).toEqual([]);

  const head = notebookOf(["a = 1", "b = 5", "c = 3"], { outputs });
  const hunks = (await changeOf(base, { "a.ipynb": head })).files[0]?.hunks ?? [];
  expect(splitLines(viewOf(head)).filter((code, index) => code && !lineInBase(hunks, index + 1))).toEqual(["b = 5"]);
});
