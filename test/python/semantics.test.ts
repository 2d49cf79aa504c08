import { describe, expect, it } from "vitest";
import { ChangedLines } from "../../src/diagnose/changed-lines.ts";
import { argumentOf, calledName, operandsOf } from "../../src/python/call-arguments.ts";
import { bypass, removeItem, replace, withArgument } from "../../src/python/edits.ts";
import { qualifiedName } from "../../src/python/names.ts";
import { parsePlain } from "../../src/python/plain-tree.ts";
import { renameCallee, spell, withImports } from "../../src/python/spelling.ts";
import { suggests } from "../../src/python/vocabulary.ts";
import { applySplices } from "../../src/source/edits.ts";
import { changeOf } from "../support/change.ts";

const lastCall = async (text: string) => (await parsePlain("a.py", text)).find("call").at(-1);

it.each([
  ["import torch as th\nth.nn.Linear(1)", "torch.nn.Linear"],
  ["from torch.nn import Linear as Affine\nAffine(1)", "torch.nn.Linear"],
  ["from torch import nn\nAffine = nn.Linear\nAffine(1)", "torch.nn.Linear"],
  ["from torch.nn import *\nLinear(1)", "torch.nn.Linear"],
  ["from . import blocks\nblocks.Unit()", ".blocks.Unit"],
  ["import torch\ndef f(torch):\n    torch.cat(1)", undefined],
  ["from torch import *\nlen(1)", undefined],
])("qualifies the callee of %j", async (text, name) => {
  expect(qualifiedName((await lastCall(text)).child("function"))).toBe(name);
});

it.each([
  "x.softmax(1)",
  "import torch as th\nth.softmax(x, 1)",
  "from torch import softmax as soft\nsoft(\n  x,\n  1,\n)",
])("reads %j as the same operation", async (text) => {
  const call = await lastCall(text);
  expect([calledName(call), ...operandsOf(call).map((node) => node.text)]).toEqual(["softmax", "x", "1"]);
});

describe("an edit fits the layout and the imports", () => {
  it.each([
    ["f(a)\n", (call) => withArgument(call, "k", "1"), "f(a, k=1)\n"],
    ["f(\n    a,\n)\n", (call) => withArgument(call, "k", "1"), "f(\n    a,\n    k=1,\n)\n"],
    ["f(a, 2)\n", (call) => withArgument(call, "k", "1", 1), "f(a, 1)\n"],
    ["f(\n    a,\n    k=1,  # why\n)\n", (call) => removeItem(argumentOf(call, "k").parent), "f(\n    a,\n)\n"],
    ["y = 1\nx = f(x)\n", (call) => bypass(call, operandsOf(call)[0]), "y = 1\n"],
    ["import torch as th\nf()\n", (call) => replace(call, spell(call, "torch.pi")), "import torch as th\nth.pi\n"],
    [
      "from torch.nn import NLLLoss as Loss\nLoss()\n",
      (call) => renameCallee(call, "CrossEntropyLoss"),
      "import torch\nfrom torch.nn import NLLLoss as Loss\ntorch.nn.CrossEntropyLoss()\n",
    ],
  ])("%j", async (text, edit, result) => {
    const call = await lastCall(text);
    expect(applySplices(text, withImports(call.above("module"), [edit(call)]))).toBe(result);
  });
});

describe("changed tokens", () => {
  const changesOf = async (old: string, text: string) =>
    ChangedLines.of(await changeOf({ "a.py": old }, { "a.py": text }));

  it.each([
    [
      "c = Conv(32, 64)\n",
      "c = Conv(64, 128)\n",
      [
        [1, "32", "64"],
        [1, "64", "128"],
      ],
    ],
    ["c = Conv(\n  32,\n  64,\n)\n", "c = Conv(\n  32,\n  128,\n)\n", [[3, "64", "128"]]],
    ["c = Conv(32, 64)\n", "c = Conv(\n  32,\n  64,\n  bias=False,\n)\n", [[4, "", ",bias=False"]]],
    ["s = Seq(\n  A(1),\n  B(2),\n)\n", "s = Seq(\n  A(1),\n  B(2),\n  C(3),\n)\n", [[4, "", "C(3)"]]],
    ["c = f('a', 1)  # old\n", 'c = f(\n  "a",\n  1,\n)  # new\n', []],
  ])("from %j to %j", async (old, text, expected) => {
    const { lines } = await changesOf(old, text);
    expect(lines.flatMap(({ pieces }) => pieces.map((piece) => [piece.line, piece.old, piece.text]))).toEqual(expected);
  });

  it("can be undone by piece or by hunk", async () => {
    const [old, text] = ["a = f(x, dim=1)\ngone()\n\nb = 2\n", "a = f(y)\n\nb = 2\nnew(3)\n"];
    const { lines, removed } = await changesOf(old, text);
    const parts = [...lines.flatMap(({ pieces }) => pieces), ...removed];
    const hunks = new Set(lines.map(({ hunk }) => hunk));
    for (const undone of [parts, [...hunks]])
      expect(
        applySplices(
          text,
          undone.map(({ undo }) => undo),
        ),
      ).toBe(old);
  });
});

it.each([
  ["trainLoss", "loss", true],
  ["lossless", "loss", false],
  ["self.running_mean", "carriedState", true],
  ["schema", "carriedState", false],
])("takes whole words of %s", (name, meaning, expected) => expect(suggests(name, meaning)).toBe(expected));
