import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GENERATED_FILES } from "../../scripts/generated-files.ts";
import { run } from "../support/command.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

test.each(Object.keys(GENERATED_FILES))("%s is what `npm run generate` writes", (path) => {
  expect(readFileSync(path, "utf8")).toBe(GENERATED_FILES[path]);
});

test("the check of imports finds one that points outward, and a folder with no place", async () => {
  const { root } = new TestRepository(temporaryFolder()).write({
    "cli/a.ts": 'import { b } from "../source/b.ts";',
    "source/b.ts": 'await import("../cli/a.ts");',
    "stray/c.ts": "",
  });
  const { status, stderr } = await run(".", [process.execPath, "scripts/check-imports.js", root]);
  expect(status).toBe(1);
  expect(stderr.split("\n").sort()).toEqual([
    expect.stringMatching(/^source\/b.ts imports cli\/a.ts/),
    expect.stringMatching(/^stray/),
  ]);
});
