import { expect, test } from "vitest";
import { stageCase } from "./stored-case.ts";

test.each([
  [undefined, true],
  [1, false],
])("a case is staged on its base, with disguise %s", async (disguise, isPlain) => {
  const { repository, spec } = await stageCase("shape/widen-first-conv", { disguise });
  expect(repository.git("status", "--short")).toBe("M  cifar.py\nM  net.py");
  const lines = repository.read("net.py").split("\n");
  expect(spec.cause?.map(({ line }) => lines[line - 1]).join("")).toMatch(/self\.conv1 = .*3,\s*24,/);
  expect(lines.includes("import torch")).toBe(isPlain);
});
