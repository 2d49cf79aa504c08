import { expect, test } from "vitest";
import { readCode } from "../../src/reading/read.ts";
import { changeOf } from "../support/change.ts";
import { notebookOf } from "../support/notebook.ts";
import { read, readEdit, readNew, torchFile } from "./support.ts";

test.each([
  ["def f(n): return ceil(n)", "2 = from math import ceil"],
  ["def f(n): return math.sqrt(n)", "2 = import math"],
  ["def f(x): return F.relu(x)", "2 = import torch.nn.functional as F"],
  ["def f(hidden): return hiddne", "2 = def f(hidden): return hidden"],
  ["def f(x): return x * scale + shift", "2"],
  ["class A:\n    size = 1\n    def f(self): return size", "4"],
  ["def f(x):\n    h = h + x\n    return h", "3"],
  ["def f(xs):\n    for x in xs:\n        total += x", "4"],
  ["def f(): raise ShapeError()", "2"],
])("an undefined name: %s", async (code, place) => {
  expect(await readNew(torchFile(code))).toEqual([`error undefined-name m.py:${place}`]);
});

test.each([
  "def f(n): return later(n)\ndef later(n): return n",
  "def f():\n    global cache\n    cache = 1\ndef g(): return cache",
  "def f(xs):\n    for i, x in enumerate(xs):\n        if i: print(last)\n        last = x",
  "class A:\n    sizes = [1]\n    doubled = [2 * s for s in sizes]",
  "def f(xs): return [y for x in xs if (y := x)], y",
  "def f[T](x: T) -> T: return x",
  "def f(p):\n    match p:\n        case {'k': [a, *rest], **more} | int(real=a): return a, rest, more",
  "try:\n    shell\nexcept NameError:\n    shell = None",
  "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from other import Config\ndef f(c: 'Config'): ...",
  "def f():\n    n = 0\n    def g():\n        nonlocal n\n        def h():\n            nonlocal n\n            n += 1\n        print(n)",
  "print(injected)  # noqa: F821",
  "from torch.nn import *\nlayer = Linear(1, 1)",
  "print(__file__, FileNotFoundError, UserWarning)",
])("no undefined name: %s", async (code) => {
  expect(await readNew(torchFile(code))).toEqual([]);
});

test.each(["from somewhere import *", "exec(open('configurator.py').read())", "globals().update(vars(torch))"])(
  "a name that `%s` may bring is skipped",
  async (line) => {
    const { findings, skipped } = await readCode(await changeOf({}, { "m.py": torchFile(`${line}\nprint(rate)`) }));
    expect(findings).toEqual([]);
    expect(skipped).toEqual([{ check: "undefined names in m.py", reason: expect.stringContaining("`rate`") }]);
  },
);

test("a notebook's cells may run in any order, and its magics may define names", async () => {
  const readCells = (...cells: string[]) => read({}, { "n.ipynb": notebookOf(["import torch", ...cells]) });
  expect(await readCells("display(model)", "model = 1")).toEqual([]);
  expect(await readCells("%run setup.py", "print(model)")).toEqual([]);
  expect(await readCells("print(model)")).toHaveLength(1);
});

test("a removed import is the cause, and an old fault is not reported", async () => {
  const before = torchFile("import math\nSCALE = 2\ndef f(n): return math.sqrt(n) + old");
  expect(await readEdit(before, "import math\n", "")).toEqual(["error undefined-name m.py:2 > m.py:3 = import math"]);
  expect(await readEdit(before, "SCALE = 2", "\nSCALE = 3")).toEqual([]);
});

test("a name that a module lost is reported where other files use it", async () => {
  const before = torchFile("def build(): ...");
  const uses = (code: string) => readEdit(before, "build", "make", { "t.py": `${code}\n` });
  const found = "error undefined-name m.py:2 > t.py";
  expect(await uses("from m import build\nbuild()")).toEqual([`${found}:1 = make()`]);
  expect(await uses("import m\nm.build()")).toEqual([`${found}:2 = m.make()`]);
  expect(await uses("from m import *\nbuild()")).toEqual([`${found}:2 = make()`]);
  expect(await uses("try:\n    from m import build\nexcept ImportError:\n    build = None")).toEqual([]);
  expect(
    await readEdit(before, "def build(): ...", "from n import build", { "t.py": "from m import build\n" }),
  ).toEqual([]);
});

test("a subpackage is not taken for the library that it is named after", async () => {
  const packages = { "p/__init__.py": "", "p/solver/__init__.py": "" };
  expect(await read(packages, { "p/solver/a.py": torchFile("from solver import Integral") })).toEqual([]);
  expect(await read(packages, { "p/solver/a.py": torchFile("from p.solver import Integral") })).toHaveLength(1);
});

test("a deleted module that is still imported is reported", async () => {
  const base = { "p/__init__.py": "", "p/a.py": "A = 1\n", "p/b.py": torchFile("from .a import A") };
  expect(await read(base, { "p/a.py": null })).toEqual(["error undefined-name p/b.py:2"]);
  expect(await read(base, { "p/a.py": null, "p/a/__init__.py": "A = 1\n" })).toEqual([]);
});

test("only deep-learning code is spoken of", async () => {
  const broken = "def f(): return missing\n";
  expect(await readNew(broken)).toEqual([]);
  expect(await readNew(broken, { "t.py": torchFile("import m") })).toHaveLength(1);
  expect(await readNew(`import t\n${broken}`, { "t.py": torchFile("") })).toHaveLength(1);
});

test("a change with very many users says how many were left", async () => {
  const users = Object.fromEntries(Array.from({ length: 43 }, (_, n) => [`u${n}.py`, "from m import build\n"]));
  const change = await changeOf({ ...users, "m.py": torchFile("build = 1") }, { "m.py": torchFile("") });
  const { findings, skipped } = await readCode(change);
  expect(findings).toHaveLength(1);
  expect(skipped?.map(({ check }) => check)).toEqual(["names and calls in 3 files that use what changed"]);
});
