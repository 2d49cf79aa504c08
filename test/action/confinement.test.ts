import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { findConfinement } from "../../src/environment/confinement.ts";
import { testPython } from "../support/python.ts";
import { temporaryFolder } from "../support/repository.ts";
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
  expect(await underParent(command)).toBe("['environment', 'file', 'server', 'tree']");
});
