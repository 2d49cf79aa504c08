import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findInterpreter, innerProjects } from "../../src/environment/find-interpreter.ts";
import { net } from "../daemon/residents.ts";
import { dgrHook, run } from "../support/command.ts";
import { testInterpreter, testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const INACTIVE = { VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined };

/** A real virtual environment that borrows our packages, and has these folders installed as `pip install -e` does. */
async function makeEnvironment(prefix: string, ...editable: string[]): Promise<void> {
  await run(".", [testPython, "-m", "venv", "--without-pip", prefix]);
  const ours = (await testInterpreter()).folders?.filter((folder) => folder.endsWith("site-packages")) ?? [];
  const site = join(prefix, "lib", readdirSync(join(prefix, "lib"))[0] ?? "", "site-packages");
  mkdirSync(site, { recursive: true });
  writeFileSync(join(site, "ours.pth"), `${[...ours, ...editable].join("\n")}\n`);
}

function linkedTo(repository: TestRepository, folder = temporaryFolder()): TestRepository {
  repository.git("worktree", "add", "--quiet", "--detach", folder);
  return new TestRepository(folder);
}

test("a commit in a linked worktree runs in the main one's environment, and never imports the main one's code", async () => {
  const main = TestRepository.create({
    "net.py": net("WIDTH", "from sizes import WIDTH"),
    "python/sizes.py": "WIDTH = 8\n",
    ".gitignore": ".venv\n.trees\n",
    "dgr.toml": "limits.hook-seconds = 600",
  });
  await makeEnvironment(main.path(".venv"), main.path("python"));
  await dgrHook(main.root, ["install"], INACTIVE);
  for (const linked of [linkedTo(main), linkedTo(main, main.path(".trees/inner"))]) {
    linked.stage({
      "python/sizes.py": "WIDTH = 32\n",
      "net.py": `${linked.read("net.py")}    kind = "wide"\n`,
    });
    expect(await run(linked.root, ["git", "commit", "-m", "Widen"], INACTIVE)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/error\[shape-mismatch\].*\n +--> python\/sizes.py:1/),
    });
  }
});

test("so are found pixi's, a subproject's and, in a bare repository, a sibling's; a worktree's own comes first", async () => {
  for (const name of Object.keys(INACTIVE)) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const prefixOf = async (root: string, path?: string) =>
    (await (path ? innerProjects({ root })?.(path) : findInterpreter({ root })))?.path.replace("/bin/python", "");
  const main = TestRepository.create({ "vision/net.py": "" });
  const linked = linkedTo(main);
  for (const name of [".pixi/envs/default", "vision/.venv"]) await makeEnvironment(main.path(name));
  expect(await prefixOf(linked.root)).toBe(main.path(".pixi/envs/default"));
  expect(await prefixOf(linked.root, "vision/net.py")).toBe(main.path("vision/.venv"));
  await makeEnvironment(linked.path("venv"));
  expect(await prefixOf(linked.root)).toBe(linked.path("venv"));

  const bare = new TestRepository(temporaryFolder());
  main.git("clone", "--quiet", "--bare", ".", bare.root);
  const [first, second] = [linkedTo(bare), linkedTo(bare)];
  await makeEnvironment(first.path(".venv"));
  expect(await prefixOf(second.root)).toBe(first.path(".venv"));
});
