import { expect, test } from "vitest";
import { dgrHook } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";
import { NET, SMALL_NET } from "../support/widened-layer.ts";

const trace = (cwd: string, ...args: string[]) => dgrHook(cwd, ["trace", "--python", testPython, ...args]);

const BLOCKS = `from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.fc = nn.Linear(width, width)

    def forward(self, x):
        return x + self.fc(self.fc(x))


class Tower(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(5, 8)
        self.block = Block(8)

    def forward(self, x):
        return self.block(self.stem(x))
`;

test("prints each layer with its shape, parameters and lines", async () => {
  const { status, stdout } = await trace(TestRepository.create(SMALL_NET).path("models"), "net.py:SmallNet");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^SmallNet in models\/net.py, inputs /);
  expect(stdout).toMatch(/\n {2}conv2 +conv2d +\[3, 64, 16, 16\] +18,496 +:12 +:18\n/);
  expect(stdout).toContain(`${(896 + 18_496 + 40_970).toLocaleString("en-US")} parameters`);
});

test("gives the outermost models of an uncommitted file as JSON, and counts a reused layer once", async () => {
  const { root } = TestRepository.create().write({ "blocks.py": BLOCKS });
  const { version, models } = JSON.parse((await trace(root, "blocks.py", "--format", "json")).stdout);
  expect(version).toBe(1);
  expect(models).toMatchObject([{ name: "Tower", status: "passed", parameters: 48 + 72 }]);
  expect(models[0].layers.slice(1)).toMatchObject([
    { name: "stem", shape: [3, 8], parameters: 48, defined: { path: "blocks.py", line: 16 }, called: { line: 20 } },
    { name: "block.fc", parameters: 72 },
    { name: "block.fc", parameters: 72 },
    { name: "block", operation: "add", parameters: 0, called: { line: 10 } },
  ]);
});

test("shows a broken model as far as it gets", async () => {
  const { root } = TestRepository.create({ "blocks.py": BLOCKS.replace("Block(8)", "Block(9)") });
  const { status, stdout } = await trace(root, "blocks.py:Tower");
  expect(status).toBe(1);
  expect(stdout).toMatch(/stem +linear +\[3, 8\].*\n {2}fails at blocks.py:10: RuntimeError/);
});

test.each([
  ["net.py:Missing", "net.py has no model named Missing; it has SmallNet"],
  ["plain.py", "plain.py defines no model"],
  ["absent.py", "no file to check at absent.py"],
  ["notes.txt", "notes.txt is not a Python file"],
])("refuses %s", async (subject, message) => {
  const { root } = TestRepository.create({ "net.py": NET.base, "plain.py": "x = 1\n", "notes.txt": "" });
  expect(await trace(root, subject)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});
