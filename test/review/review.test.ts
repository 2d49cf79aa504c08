import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../src/config/settings.ts";
import { newerPythonFor } from "../../src/python/syntax-errors.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import type { ReviewOptions } from "../../src/review/options.ts";
import { review } from "../../src/review/review.ts";
import { LIMITS } from "../../src/support/limits.ts";
import { changeOf } from "../support/change.ts";
import { notebookOf } from "../support/notebook.ts";
import { testInterpreter } from "../support/python.ts";
import type { Files } from "../support/repository.ts";

const interpreter = await testInterpreter();
const BROKEN = "x = 1\ndef f(x)\n    return x\n";

async function reviewed(head: Files, options: Partial<ReviewOptions> = {}, base: Files = {}) {
  const all: ReviewOptions = { settings: DEFAULT_SETTINGS, interpreter, trace: false, device: "cpu", ...options };
  const report = await review(await changeOf(base, head), all);
  return { ...report, brief: report.findings.map(({ severity, cause }) => `${severity} ${cause.path}:${cause.line}`) };
}

describe("syntax", () => {
  test.each([
    ["a missing colon", BROKEN],
    ["a wrong indent", "x = 1\n  y = 2\n"],
    ["a repeated keyword", "x = 1\nf(a=1, a=2)\n"],
    ["Python 2", "x = 1\nprint 'x'\n"],
    ["a fault under CRLF and a byte-order mark", `\ufeff${BROKEN.replaceAll("\n", "\r\n")}`],
    ["bytes that are not UTF-8", Buffer.from("x = 1\ny = 'é'\n", "latin1")],
  ])("%s is an error on its line", async (_, text) => {
    expect((await reviewed({ "a.py": text })).brief).toEqual(["error a.py:2"]);
  });

  describe.each([
    ["an interpreter", {}],
    ["no interpreter", { interpreter: undefined }],
  ])("with %s", (_, options) => {
    test.each([
      "def f():\n    (a.\nb)\n    return 1\n",
      "class A[T = int]:\n    pass\n",
      "type Pair[T] = tuple[T, T]\n",
      'x = f"{d["a"]}"\n',
      'x = t"{a}"\n',
      "lazy import json\n",
      "x: tuple[*tuple[int, ...]]\n",
      "{% if torch %}\nimport torch\n{% endif %}\n",
    ])("%j is no finding", async (text) => {
      expect((await reviewed({ "a.py": text }, options)).findings).toEqual([]);
    });
  });

  test("newer syntax excuses a line only for an older interpreter", () => {
    expect([11, 12].map((minor) => newerPythonFor("type A = int", minor, true))).toEqual(["3.12", undefined]);
    expect(newerPythonFor('print(f"{a}"', 11, false)).toBeUndefined();
  });

  test("is a warning if no Python confirms it, and a note if it was there before, and errors come first", async () => {
    expect((await reviewed({ "a.py": BROKEN }, { interpreter: undefined })).brief).toEqual(["warning a.py:2"]);
    const { brief } = await reviewed({ "a.py": `# more\n${BROKEN}`, "b.py": BROKEN }, {}, { "a.py": BROKEN });
    expect(brief).toEqual(["error b.py:2", "note a.py:3"]);
  });

  test.each([{}, { stringSources: true }, { indent: 0 }])(
    "in a notebook saved with %j names the cell and the file's line",
    async (layout) => {
      const saved = notebookOf(["%pip install torch\nawait x", BROKEN], layout);
      const line = saved.split("\n").findIndex((text) => text.includes("def f(x)")) + 1;
      const cause = { line, endLine: line, source: "def f(x)", cell: { index: 2, line: 2 } };
      expect((await reviewed({ "a.ipynb": saved })).findings).toMatchObject([{ severity: "warning", cause }]);
    },
  );
});

test.each([
  ["a.py", "#".repeat(LIMITS.sourceBytes + 1), "larger than the limit of 4 MiB"],
  ["b.py", `x = ${"1 + ".repeat(200_000)}1\n`, "nested too deeply"],
  ["a.ipynb", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"],
  ["b.ipynb", "<<<<<<< HEAD\n{}", "not valid JSON"],
])("%s, which cannot be read, is skipped with the reason", async (path, text, reason) => {
  const { findings, skipped } = await reviewed({ [path]: text });
  expect(findings).toEqual([]);
  expect(skipped).toContainEqual({ check: path, reason: expect.stringContaining(reason) });
});

test("a report says how many findings it left out", async () => {
  const files = Object.fromEntries(Array.from({ length: LIMITS.findings + 2 }, (_, index) => [`${index}.py`, BROKEN]));
  const { findings, skipped } = await reviewed(files);
  expect([findings.length, skipped.at(-1)?.check]).toEqual([LIMITS.findings, "2 more findings"]);
});

describe("policy", () => {
  test("sets a rule's severity, turns it off, and leaves paths out", async () => {
    const under = async (settings: object) =>
      (await reviewed({ "a.py": BROKEN, "old/b.py": BROKEN }, { settings: { ...DEFAULT_SETTINGS, ...settings } }))
        .brief;
    expect(await under({ severity: { "syntax-error": "note" }, exclude: ["old"] })).toEqual(["note a.py:2"]);
    expect(await under({ severity: { "syntax-error": "off" } })).toEqual([]);
  });

  test.each([
    ["def f(x)  # dgr: ignore[syntax-error]\n", 0],
    ["# dgr: ignore[shape-mismatch, syntax-error] on purpose\ndef f(x)\n", 0],
    ["def f(x)  # dgr: ignore[shape-mismatch]\n", 1],
    ["x = 1  # dgr: ignore[syntax-error]\ndef f(x)\n", 1],
  ])("%j leaves %i findings", async (text, count) => {
    expect((await reviewed({ "a.py": text })).findings).toHaveLength(count);
  });

  test("does not let an untrusted change write its own ignore comment", async () => {
    const head = { "a.py": "# dgr: ignore[syntax-error]\ndef f(x)\n" };
    expect((await reviewed(head, { ignoresFromBase: true })).brief).toEqual(["error a.py:2"]);
    expect(
      (await reviewed(head, { ignoresFromBase: true }, { "a.py": "# dgr: ignore[syntax-error]\nx\n" })).brief,
    ).toEqual([]);
  });
});

test("in a notebook that is saved on one line, every place is that line or a cell", async () => {
  const saved = (call: string): string =>
    JSON.stringify(
      JSON.parse(notebookOf(["import torch\n\ndef pad(x, size):\n    return torch.cat([x] * size)", call])),
    );
  const change = await changeOf(
    { "a.ipynb": saved("y = 1") },
    { "a.ipynb": saved("y = 1\npad(y, 2, 3)\ntorch.sum(y, dimm=1)") },
  );
  const report = await review(change, { settings: DEFAULT_SETTINGS, trace: false, device: "cpu" });
  const text = renderTerminal(report);
  expect(text).not.toMatch(/ipynb:(?!1 \(cell)/);
  expect(text).toContain("is in a.ipynb:1 (cell 1, line 3)");
  expect(text).toContain("fix, a.ipynb (cell 2, line 3)");
  expect(text).toContain("not run a.ipynb (cell 2, line 2; cell 2, line 3)");
});
