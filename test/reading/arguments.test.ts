import { expect, test } from "vitest";
import { readEdit, readNew, torchFile } from "./support.ts";

const calling = (parameters: string): string =>
  torchFile(`def loss(${parameters}):\n    return a, b\ndef step(a, opt):\n    return loss(a, opt.b)`);

test.each(["a, b=False", "a: int, b: str", "a=0.1, b='sum'"])("swapped arguments of loss(%s)", async (parameters) => {
  expect(await readEdit(calling(parameters), "(a, opt.b)", "(opt.b, a)")).toEqual([
    "warning arguments-swapped m.py:5 = return loss(a, opt.b)",
  ]);
});

test.each(["a, b", "a, b=None", "a, b=3", "a=True, b=False"])(
  "loss(%s) may be called either way",
  async (parameters) => {
    expect(await readEdit(calling(parameters), "(a, opt.b)", "(opt.b, a)")).toEqual([]);
  },
);

test("parameters that change places are the cause", async () => {
  expect(await readEdit(calling("a=1, b=False"), "a=1, b=False", "b=False, a=1")).toEqual([
    expect.stringContaining("warning arguments-swapped m.py:2 > m.py:5"),
  ]);
});

test("a default that is written out in place of its parameter", async () => {
  const sample = (value: string): Promise<string[]> => readNew(torchFile(`def sample(count=16):\n    return ${value}`));
  expect(await sample("torch.randn(16, 3)")).toEqual([
    "warning argument-ignored m.py:3 = return torch.randn(count, 3)",
  ]);
  for (const fine of ["torch.randn(count, 16)", "torch.randn(8, 3)", "dict(heads=16)", "locals(), 16"])
    expect(await sample(fine)).toEqual([]);
});
