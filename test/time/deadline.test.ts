import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OUT_OF_TIME } from "../../src/finding/report.ts";
import { HANGS, net } from "../daemon/residents.ts";
import { check, dgrHook, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const NEVER_GETS_TO_ITS_MODEL = `import torch
from net import Net

if __name__ == "__main__":
    data = sum(range(10**13))
    Net()(torch.zeros(2, 4))
`;

test("scripts that take all the time do not keep the changed class from being checked and repaired", async () => {
  const scripts = Object.fromEntries(["train", "main", "run"].map((name) => [`${name}.py`, NEVER_GETS_TO_ITS_MODEL]));
  const repository = TestRepository.create({ "net.py": net(), ...scripts }, { "net.py": net("32") });
  const { status, stdout } = await dgrHook(repository.root, ["--hook", "--python", testPython, "--time-budget", "30"]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/error\[shape-mismatch\].*\n +--> net.py:8/);
  expect(stdout).toContain("+  self.second = nn.Linear(32, 2)");
  expect(stdout).toMatch(/^cut off \w+\.py and 2 more: the time budget ran out$/m);
});

test("a plain run ends with a partial report, by its flag or its setting", async () => {
  const repository = TestRepository.create({ "net.py": net() }, { "net.py": HANGS });
  const byFlag = await check(repository.root, ["--time-budget", "1.5"]);
  repository.write({ "dgr.toml": "limits.run-seconds = 0.001" });
  const bySetting = await check(repository.root);
  for (const { status, stderr, report } of [byFlag, bySetting]) {
    expect([status, report.findings, stderr]).toEqual([0, [], expect.stringContaining("--time-budget")]);
    expect(new Set([...report.models, ...report.skipped].map(({ reason }) => reason))).toEqual(new Set([OUT_OF_TIME]));
  }
  expect((await dgrHook(repository.root, ["--time-budget", "0"])).status).toBe(2);
});

test("what the hook cut off is finished in the background, shown at the next commit, and stops the push", async () => {
  const env = { DGR_CACHE_DIR: temporaryFolder() };
  const git = (...args: string[]) => run(repository.root, ["git", ...args], env);
  const repository = TestRepository.create({ "net.py": net(), "dgr.toml": "limits.hook-seconds = 0.001" });
  const remote = temporaryFolder();
  repository.git("init", "--quiet", "--bare", remote);
  repository.git("remote", "add", "origin", remote);
  repository.git("push", "--quiet", "origin", "main");
  repository.write({ ".git/hooks/pre-push": "#!/bin/sh\ncat > .git/refs-seen\n" });
  chmodSync(repository.path(".git/hooks/pre-push"), 0o755);
  const installed = await dgrHook(repository.root, ["install", "--pre-push", "--python", testPython], env);
  expect(installed.stderr).toContain("torch stays imported");

  repository.write({ "net.py": net("32") });
  expect(await git("commit", "-am", "Widen")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("background"),
  });
  const widened = repository.git("rev-parse", "--short", "HEAD");
  const states = () => readdirSync(join(env.DGR_CACHE_DIR, "unfinished")).map((name) => name.split(".")[1]);
  await expect.poll(states, { timeout: 170_000 }).toEqual(["finished"]);

  const next = () => git("commit", "--allow-empty", "-m", "Nothing");
  const { status, stderr } = await next();
  expect([status, stderr]).toEqual([0, expect.stringContaining(`finished checking ${widened}`)]);
  expect(stderr).toMatch(/error\[shape-mismatch\].*\n +--> net.py:8/);
  expect((await next()).stderr).toBe("");

  expect(await git("push", "origin", "main")).toMatchObject({ status: 1, stdout: expect.stringContaining("net.py:8") });
  repository.commit({ "net.py": net("32").replace("Linear(8, 2)", "Linear(32, 2)") });
  expect((await git("push", "origin", "main")).status).toBe(0);
  expect(repository.read(".git/refs-seen")).toMatch(/^refs\/heads\/main \w+ refs\/heads\/main \w+\n$/);

  repository.write({ "net.py": net("48") });
  await git("commit", "-am", "Widen again");
  repository.git("reset", "--hard", "HEAD~");
  await expect
    .poll(states, { timeout: 170_000 })
    .toSatisfy((all: string[]) => all.includes("finished") && !all.includes("waiting") && !all.includes("running"));
  expect((await next()).stderr).not.toContain("48");

  await dgrHook(repository.root, ["uninstall"]);
  expect(readFileSync(repository.path(".git/hooks/pre-push"), "utf8")).toBe("#!/bin/sh\ncat > .git/refs-seen\n");
});
