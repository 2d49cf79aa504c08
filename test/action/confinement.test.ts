import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { findConfinement } from "../../src/environment/confinement.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { plantBait } from "./bait.ts";

test("confined code reaches none of what the same code reaches unconfined", async () => {
  vi.stubEnv("PATH", [folderOfProgram("bwrap"), process.env.PATH].join(delimiter));
  const confinement = await findConfinement({ path: testPython });
  if (!("confine" in confinement)) throw new Error(confinement.unavailable);
  const folder = temporaryFolder();
  const [tree = "", scratch = ""] = ["tree", "scratch"].map((name) => join(folder, name));
  for (const each of [tree, scratch]) mkdirSync(each);
  const bait = await plantBait(folder);
  writeFileSync(
    join(tree, "probe.py"),
    `${bait.probe}\nopen(${JSON.stringify(join(scratch, "ran"))}, "w")\nprint(reached())\n`,
  );

  // The parent holds the token and gives its child a bare environment, as the Action does.
  const underParent = async (command: string[]) =>
    (await execa("sh", ["-c", 'env -i "$@"; exit', "sh", ...command], { env: bait.variables })).stdout;
  const command = [testPython, join(tree, "probe.py")];
  expect(await underParent(confinement.confine(command, { readable: [tree], scratch }))).toBe("[]");
  expect(existsSync(join(scratch, "ran"))).toBe(true);
  expect(bait.connections()).toBe(0);
  expect(await underParent(command)).toBe("['environment', 'file', 'server', 'write']");
});

test("an interpreter that needs LD_LIBRARY_PATH gets it, after one start outside that wakes the GPU's driver", async () => {
  const home = new TestRepository(temporaryFolder()).write({ "elsewhere/lib/libpython.so": "", "env/bin/.keep": "" });
  const python = home.path("env/bin/python");
  const script = `#!/bin/sh\ntest -e "$LD_LIBRARY_PATH/libpython.so" || exit 127\necho "$*" >> ${home.path("started")}\nexit 0\n`;
  writeFileSync(python, script, { mode: 0o755 });
  vi.stubEnv("PATH", [folderOfProgram("bwrap"), process.env.PATH].join(delimiter));
  vi.stubEnv("LD_LIBRARY_PATH", home.path("elsewhere/lib"));
  expect(await findConfinement({ path: python })).toHaveProperty("confine");
  expect(home.read("started")).toContain("cuInit");
});
