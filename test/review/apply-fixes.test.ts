import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { memoryTree } from "../../src/change/file-tree.ts";
import type { Edit, Finding } from "../../src/finding/finding.ts";
import { applyFixes } from "../../src/review/apply-fixes.ts";
import { splitLines } from "../../src/source/hunks.ts";
import { writeAtomically } from "../../src/support/atomic-write.ts";
import { notebookOf } from "../support/notebook.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const HEAD = { "a.py": "one = 1\ntwo = 2\nthree = 3\n", "b.py": "four = 4\n" };

function edit(path: string, line: number, before: string, ...after: string[]): Edit {
  return { path, line, endLine: line, before: [before], after };
}

function patch(...edits: Edit[]): Finding {
  const cause = { path: "a.py", line: 1, endLine: 1 };
  return { rule: "shape-mismatch", severity: "error", message: "m", cause, fix: { edits, verifiedBy: "a test" } };
}

async function fix(saved: Record<string, string | Buffer>, findings: Finding[], head: Record<string, string> = HEAD) {
  const folder = new TestRepository(temporaryFolder()).write(saved);
  const refusals = (await applyFixes(folder.root, memoryTree(head), findings)).map(({ refusal }) => refusal);
  return { folder, refusals };
}

const two = edit("a.py", 2, "two = 2", "two = 22");

test("unstaged edits, line endings, the byte-order mark and the mode are kept", async () => {
  const folder = new TestRepository(temporaryFolder()).write({
    "a.py": "\ufeff# new\r\none = 1\r\ntwo = 2\r\nthree = 0",
  });
  chmodSync(folder.path("a.py"), 0o751);
  await applyFixes(folder.root, memoryTree(HEAD), [patch(two)]);
  expect(folder.read("a.py")).toBe("\ufeff# new\r\none = 1\r\ntwo = 22\r\nthree = 0");
  expect(statSync(folder.path("a.py")).mode & 0o777).toBe(0o751);
  expect(readdirSync(folder.root)).toEqual(["a.py"]);
});

test("a patch is left out whole if one of its lines has an unstaged edit", async () => {
  const { folder, refusals } = await fix({ ...HEAD, "b.py": "four = 5\n" }, [
    patch(two, edit("b.py", 1, "four = 4", "four = 44")),
  ]);
  expect(refusals).toEqual([expect.stringContaining("b.py:1 differs in the work tree")]);
  expect([folder.read("a.py"), folder.read("b.py")]).toEqual([HEAD["a.py"], "four = 5\n"]);
});

test("identical edits are made once, and of two that collide the first wins", async () => {
  const grown = edit("a.py", 2, "two = 2", "two = 2", "more = 0");
  const { folder, refusals } = await fix(HEAD, [patch(grown), patch(grown, edit("a.py", 3, "three = 3")), patch(two)]);
  expect(refusals).toEqual([undefined, undefined, expect.stringContaining("another patch edits a.py:2")]);
  expect(folder.read("a.py")).toBe("one = 1\ntwo = 2\nmore = 0\n");
});

test("text that the file's encoding cannot hold is refused", async () => {
  const text = "# coding: latin-1\ntwo = 2\n# é\n";
  const saved = Buffer.from(text, "latin1");
  const { folder, refusals } = await fix({ "a.py": saved }, [patch(edit("a.py", 2, "two = 2", "λ = 2"))], {
    "a.py": text,
  });
  expect(refusals).toEqual([expect.stringContaining("cannot hold the new text")]);
  expect(readFileSync(folder.path("a.py"))).toEqual(saved);
});

test("nothing is written through a link that leaves the work tree", async () => {
  const outside = new TestRepository(temporaryFolder()).write(HEAD);
  const folder = new TestRepository(temporaryFolder());
  symlinkSync(outside.path("a.py"), folder.path("a.py"));
  expect(await applyFixes(folder.root, memoryTree(HEAD), [patch(two)])).toMatchObject([
    { refusal: "a.py is not in the work tree" },
  ]);
  expect(outside.read("a.py")).toBe(HEAD["a.py"]);
});

test("a notebook that was run again since it was staged keeps its new outputs", async () => {
  const head = { "a.ipynb": notebookOf(["one = 1", "two = 2"]) };
  const line = splitLines((await memoryTree(head).text("a.ipynb")) ?? "").indexOf("two = 2") + 1;
  const saved = { "a.ipynb": notebookOf(["one = 1", "two = 2"], { outputs: ["two = 2\n"] }) };
  const { folder } = await fix(saved, [patch({ ...two, path: "a.ipynb", line, endLine: line })], head);
  expect(folder.read("a.ipynb")).toBe(notebookOf(["one = 1", "two = 22"], { outputs: ["two = 2\n"] }));
});

test("when one file cannot be written, none is, and no draft is left", async () => {
  const folder = new TestRepository(temporaryFolder()).write(HEAD);
  const files = new Map([
    [folder.path("a.py"), "new"],
    [folder.path("absent/b.py"), "new"],
  ]);
  await expect(writeAtomically(files)).rejects.toThrow("ENOENT");
  expect([folder.read("a.py"), readdirSync(folder.root)]).toEqual([HEAD["a.py"], ["a.py", "b.py"]]);
});
