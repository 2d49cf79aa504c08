/** Two branches that pass alone: one renames a function, and the other starts to use it. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { net } from "../daemon/residents.ts";
import { dgrHook, launcher, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { type Files, TestRepository, temporaryFolder } from "../support/repository.ts";

const BASE = { "sizes.py": "def width():\n    return 8\n" };
const OURS = { "sizes.py": "def hidden():\n    return 8\n" };
const THEIRS = { "train.py": "import torch\nfrom sizes import width\n" };

function branches(base: Files = BASE, ours: Files = OURS, theirs: Files = THEIRS): TestRepository {
  const repository = TestRepository.create(base);
  repository.git("switch", "--quiet", "--create", "theirs");
  repository.commit(theirs);
  repository.git("switch", "--quiet", "main");
  repository.commit(ours);
  return repository;
}

async function git({ root }: TestRepository, ...args: string[]): Promise<{ status?: number; output: string }> {
  const { status, stdout, stderr } = await run(root, ["git", ...args]);
  return { status, output: stdout + stderr };
}

const install = ({ root }: TestRepository, ...flags: string[]) =>
  dgrHook(root, ["install", "--python", testPython, ...flags]);
const stopped = (words: string) => ({ status: 1, output: expect.stringContaining(words) });
const UNHURRIED = { "dgr.toml": "limits.hook-seconds = 600\nlimits.run-seconds = 600\n" };

test("a merge that breaks a model is stopped, and uninstalling takes that hook away too", async () => {
  const model = net("WIDTH", "from sizes import WIDTH");
  const repository = branches(
    { ...UNHURRIED, "sizes.py": "WIDTH = 8\n", "net.py": model.replace("(8, 2)", "(WIDTH, 2)") },
    { "sizes.py": "WIDTH = 32\n" },
    { "net.py": model },
  );
  await install(repository);
  expect(await git(repository, "merge", "--no-edit", "theirs")).toMatchObject(stopped("error[shape-mismatch]"));
  repository.git("merge", "--abort");
  await dgrHook(repository.root, ["uninstall"]);
  expect(readdirSync(repository.path(".git/hooks")).filter((name) => !name.endsWith(".sample"))).toEqual([]);
  expect((await git(repository, "merge", "--no-edit", "theirs")).status).toBe(0);
});

test("under Husky, a pull is stopped", async () => {
  const repository = branches({ ...BASE, ...UNHURRIED });
  await run(repository.root, [resolve("node_modules/.bin/husky")], { HUSKY: "1" });
  await install(repository);
  expect(await git(repository, "pull", "--no-rebase", "--no-edit", ".", "theirs")).toMatchObject(
    stopped("does not define `width`"),
  );
  await dgrHook(repository.root, ["uninstall"]);
  expect(readdirSync(repository.path(".husky"))).toEqual(["_"]);
});

test("under the pre-commit framework, set up as the manual says, a merge is stopped", async () => {
  const [manifest] = parse(readFileSync(".pre-commit-hooks.yaml", "utf8"));
  const manual = parse(/```yaml\n([^`]*)```/.exec(readFileSync("docs/hook.md", "utf8"))?.[1] ?? "");
  // Building the wheel is tested with the other ways to install.
  const hook = { ...manifest, language: "system", entry: `${process.execPath} ${launcher} --hook --no-trace` };
  const config = stringify({ ...manual, repos: [{ repo: "local", hooks: [hook] }] });
  const repository = branches({ ...BASE, ...UNHURRIED, ".pre-commit-config.yaml": config });
  const env = { PRE_COMMIT_HOME: temporaryFolder() };
  await run(repository.root, [join(dirname(testPython), "pre-commit"), "install"], env);
  const merge = await run(repository.root, ["git", "merge", "--no-edit", "theirs"], env);
  expect(merge).toMatchObject({ status: 1, stderr: expect.stringContaining("does not define `width`") });
});

test("a push checks what a rebase, a cherry-pick or --no-verify let in, with nothing in the cache", async () => {
  const repository = branches({ ...BASE, ...UNHURRIED });
  const [remote, cache] = [temporaryFolder(), temporaryFolder()];
  repository.git("init", "--quiet", "--bare", remote);
  repository.git("remote", "add", "origin", remote);
  await install(repository, "--pre-push");
  expect(await git(repository, "push", "origin", "main")).toMatchObject({ status: 0 });
  const lacking = stopped("does not define `width`");

  repository.git("cherry-pick", "theirs");
  const push = await run(repository.root, ["git", "push", "origin", "main"], { DGR_CACHE_DIR: cache });
  expect(push).toMatchObject({ status: 1, stdout: lacking.output });
  repository.git("reset", "--hard", "origin/main");

  repository.git("rebase", "main", "theirs");
  repository.git("tag", "--annotate", "--message", "A release", "v1");
  expect(await git(repository, "push", "origin", "main", "v1")).toMatchObject(lacking);
  repository.commit({ "train.py": "import torch\nfrom sizes import hidden\n" });
  expect(await git(repository, "push", "origin", "theirs")).toMatchObject({ status: 0 });

  repository.commit(BASE);
  expect(await git(repository, "push", "origin", "theirs")).toMatchObject(stopped("no longer defines `hidden`"));
  // What is on the remote already is not held against the next push.
  repository.git("push", "--no-verify", "origin", "theirs");
  repository.commit({ "README.md": "Words\n" });
  expect(await git(repository, "push", "--quiet", "origin", "theirs", "main:copy")).toEqual({ status: 0, output: "" });
  expect(await git(repository, "push", "--quiet", "origin", ":copy")).toEqual({ status: 0, output: "" });
});
