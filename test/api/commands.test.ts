import { expect, test } from "vitest";
import { signaturesOf, similarMigrations } from "../../src/api/lookup.ts";
import { check, dgrHook } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

test("`api` shows a name's signatures by release, and finds a misspelt one", async () => {
  const { stdout } = await dgrHook(temporaryFolder(), ["api", "torch.optim.lr_scheduler.StepLR"]);
  expect(stdout).toMatch(/in torch 2\.7\.1.*\n.*last_epoch=-1\)\n/);
  expect(stdout).toMatch(/in torch 1\.13\.1.*\n.*verbose=False\)/);
  expect((await dgrHook(temporaryFolder(), ["api", "numpy", "concatenat"])).stdout).toMatch(/^numpy\.concatenate /);
  expect((await dgrHook(temporaryFolder(), ["api", "numpy", "qqqqzzzz"])).status).toBe(2);
});

test("signatures and migrations can be looked up for a prompt", () => {
  expect(signaturesOf(["nn.Linear", "torch.never_existed"])).toEqual([
    expect.stringMatching(/^torch\.nn\.Linear\(in_features, out_features/),
  ]);
  expect(similarMigrations("module 'numpy' has no attribute 'trapz'")[0]).toBe("numpy.trapz: use numpy.trapezoid");
});

test("`apidb sync` teaches the check another library", async () => {
  const library = TestRepository.create().write({
    "gadgets/__init__.py": '__version__ = "1.0"\ndef spin(rounds, fast=False): ...\n',
    "gadgets-1.0.dist-info/METADATA": "Name: gadgets\nVersion: 1.0\n",
  });
  const env = { PYTHONPATH: library.root, DGR_CACHE_DIR: temporaryFolder() };
  const { root } = TestRepository.create({}, { "main.py": "import gadgets\ngadgets.spin(3, quick=True)\n" });
  expect((await check(root, ["--no-trace"], env)).report.findings).toEqual([]);
  expect((await dgrHook(root, ["apidb", "sync", "gadgets", "--python", testPython], env)).stdout).toBe(
    "Added gadgets 1.0",
  );
  expect((await check(root, ["--no-trace"], env)).report.findings).toMatchObject([
    { rule: "wrong-arguments", severity: "error" },
  ]);
  const missing = await dgrHook(root, ["apidb", "sync", "no_such_module", "--python", testPython], env);
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining("No module named") });
});

// The readers of these formats are loaded late, which only the bundled command puts to the test.
test.each([
  ["environment.yml", "dependencies:\n  - numpy=VERSION\n"],
  ["pyproject.toml", '[project]\ndependencies = ["numpy==VERSION"]\n'],
])("the command sees a pin move in %s", async (path, text) => {
  const pinned = (version: string) => ({ [path]: text.replace("VERSION", version) });
  const { root } = TestRepository.create(
    { ...pinned("1.26.4"), "a.py": "import numpy as np\nnp.NaN\n" },
    pinned("2.4.6"),
  );
  expect((await check(root, ["--no-trace"])).report.findings).toMatchObject([
    { rule: "removed-api", cause: { path: "a.py", line: 2 } },
  ]);
});
