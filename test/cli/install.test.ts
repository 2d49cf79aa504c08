import { chmodSync, existsSync, readdirSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { dgrHook, launcher, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const HOOK = ".git/hooks/pre-commit";
const BROKEN = "def f(x)\n";

async function install({ root }: TestRepository): Promise<void> {
  expect(await dgrHook(root, ["install", "--python", testPython])).toMatchObject({ status: 0 });
}

const commit = ({ root }: TestRepository, ...args: string[]) => run(root, ["git", "commit", "-m", "A change", ...args]);

async function expectStopped(repository: TestRepository, ...args: string[]): Promise<void> {
  expect(await commit(repository, ...args)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("error[syntax-error]"),
  });
}

test("the hook stops a bad commit, also under -a and with a path, and lets a good one through", async () => {
  const repository = TestRepository.create({ "a.py": "x = 1\n" });
  await install(repository);
  repository.write({ "a.py": BROKEN });
  await expectStopped(repository, "-a");
  await expectStopped(repository, "a.py");
  await expectStopped(repository.stage());
  expect(await commit(repository.stage({ "a.py": "x = 2\n" }).write({ "a.py": BROKEN }))).toMatchObject({
    status: 0,
    stderr: "",
  });
  await dgrHook(repository.root, ["uninstall"]);
  expect(existsSync(repository.path(HOOK))).toBe(false);
});

test("installed from a linked worktree, it checks that worktree's commit", async () => {
  const linked = new TestRepository(temporaryFolder());
  TestRepository.create({ "a.py": "x = 1\n" }).git("worktree", "add", "-b", "linked", linked.root);
  await install(linked);
  await expectStopped(linked.write({ "a.py": BROKEN }), "-a");
});

test.each([
  ["a shell script", "#!/usr/bin/env bash\n# é\ntouch ran\nexit 3\n"],
  ["another language", "#!/usr/bin/env node\nrequire('fs').writeFileSync('ran', ''); process.exit(3)\n"],
])("an existing hook in %s still runs and still decides, and comes back as it was", async (_, script) => {
  const repository = TestRepository.create({ "a.py": "x = 1\n" }).write({ [HOOK]: script });
  chmodSync(repository.path(HOOK), 0o755);
  await install(repository);
  const once = repository.read(HOOK);
  await install(repository);
  expect(repository.read(HOOK)).toBe(once);
  await expectStopped(repository.stage({ "a.py": BROKEN }));
  expect((await commit(repository.stage({ "a.py": "x = 1\n", "b.txt": "" }))).status).toBe(1);
  expect(existsSync(repository.path("ran"))).toBe(true);
  await dgrHook(repository.root, ["uninstall"]);
  expect(repository.read(HOOK)).toBe(script);
  expect(readdirSync(repository.path(".git/hooks"))).not.toContain("pre-commit.before-dgr-hook");
});

test("a linked hook's target is not edited, and a hook that was switched off stays off", async () => {
  const script = "#!/bin/sh\nexit 1\n";
  const repository = TestRepository.create({ "tools/hook": script });
  symlinkSync("../../tools/hook", repository.path(HOOK));
  await install(repository);
  expect((await commit(repository.stage({ "b.txt": "" }))).status).toBe(0);
  await dgrHook(repository.root, ["uninstall"]);
  expect([readlinkSync(repository.path(HOOK)), repository.read("tools/hook")]).toEqual(["../../tools/hook", script]);
});

test("core.hooksPath is obeyed, unless it serves all of the user's repositories", async () => {
  const repository = TestRepository.create({ "a.py": "x = 1\n" });
  const home = temporaryFolder();
  writeFileSync(join(home, "config"), `[core]\nhooksPath = ${home}/hooks\n`);
  const refused = await dgrHook(repository.root, ["install"], { GIT_CONFIG_GLOBAL: join(home, "config") });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("for all your repositories") });
  repository.git("config", "core.hooksPath", "my hooks");
  await install(repository);
  await expectStopped(repository.stage({ "a.py": BROKEN }));
});

test("under Husky, the hook survives Husky's next install", async () => {
  const repository = TestRepository.create({ "a.py": "x = 1\n", ".husky/pre-commit": "echo linted\n" });
  const husky = () => run(repository.root, [resolve("node_modules/.bin/husky")], { HUSKY: "1" });
  await husky();
  await install(repository);
  await husky();
  await expectStopped(repository.stage({ "a.py": BROKEN }));
  expect(await commit(repository.stage({ "a.py": "x = 1\n" }))).toMatchObject({ status: 0, stderr: "linted" });
  await dgrHook(repository.root, ["uninstall"]);
  expect(repository.read(".husky/pre-commit")).toBe("echo linted\n");
});

test("Node is found without PATH, also in a folder with a drive letter", async () => {
  const repository = TestRepository.create({ "a.py": "x = 1\n", ".gitignore": "C*\n" });
  // Here a link stands for what Git's shell makes of that name on Windows.
  const folder = "C:\\Program Files\\nodejs";
  symlinkSync(dirname(process.execPath), repository.path(folder));
  const asOnWindows = `data:text/javascript,process.execPath=${JSON.stringify(`${folder}/node`)}`;
  await run(repository.root, [process.execPath, "--import", asOnWindows, launcher, "install", "--python", testPython]);
  const onlyGit = temporaryFolder();
  symlinkSync((await run(".", ["sh", "-c", "command -v git"])).stdout, join(onlyGit, "git"));
  const outcome = await run(repository.stage({ "a.py": BROKEN }).root, ["git", "commit", "-m", "A"], { PATH: onlyGit });
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining("error[syntax-error]") });
});
