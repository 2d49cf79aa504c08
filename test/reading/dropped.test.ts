import { expect, test } from "vitest";
import { readEdit, readNew, torchFile } from "./support.ts";

const body = (...lines: string[]): string =>
  torchFile(`def f(x: torch.Tensor, model, task_loss, kl_loss):\n${lines.map((line) => `    ${line}`).join("\n")}`);

test.each([
  ["x.masked_fill(x > 0, 0)", "x.masked_fill_(x > 0, 0)", " = x = x.masked_fill(x > 0, 0)"],
  ["x.to('cpu')", "model.to('cpu')", " = x = x.to('cpu')"],
  ["torch.clamp(x, 0, 1)", "torch.clamp(x, 0, 1, out=x)", ""],
  ["nn.functional.relu(x)", "nn.functional.relu(x, inplace=True)", ""],
  ["x * 2", "x *= 2", ""],
])("%s is dropped, and %s is not", async (dropped, kept, patch) => {
  expect(await readNew(body(dropped, "return x"))).toEqual([`warning result-dropped m.py:3${patch}`]);
  expect(await readNew(body(kept, "return x"))).toEqual([]);
});

test("timed code may drop its results", async () => {
  expect(await readNew(body("x @ x", "torch.cuda.synchronize()"))).toEqual([]);
});

test("a sum of losses that goes nowhere is a warning, and another leftover a note", async () => {
  const total = "loss = task_loss + 0.1 * kl_loss";
  expect(await readNew(body(total, "return task_loss"))).toEqual(["warning result-dropped m.py:3"]);
  expect(await readNew(body(total, "return loss"))).toEqual([]);
  expect(await readEdit(body("y = x * 2", "return y"), "return y", "return x")).toEqual([
    "note result-dropped m.py:4 > m.py:3",
  ]);
  expect(await readNew(body("count = len(x)", "return x"))).toEqual([]);
});
