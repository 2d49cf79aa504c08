import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { net } from "../daemon/residents.ts";
import { dgrHook, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

test("a background check that is terminated, or killed, starts again at the next commit", async () => {
  const env = { DGR_CACHE_DIR: temporaryFolder() };
  const gate = new TestRepository(temporaryFolder());
  const waits = `while not os.path.exists("${gate.path("open")}"): pass`;
  const repository = TestRepository.create({ "net.py": net("8", waits), "dgr.toml": "limits.hook-seconds = 0.001" });
  await dgrHook(repository.root, ["install", "--python", testPython], env);
  const commit = (files: Record<string, string>) =>
    run(repository.stage(files).root, ["git", "commit", "-m", "A change"], env);
  const folder = join(env.DGR_CACHE_DIR, "unfinished");
  const recordOf = (state: string): { pid: number; attempts: number } | undefined => {
    const name = readdirSync(folder).find((each) => each.endsWith(state));
    return name ? JSON.parse(readFileSync(join(folder, name), "utf8")) : undefined;
  };

  expect((await commit({ "net.py": net("32", waits) })).stderr).toContain("in the background");
  for (const [index, signal] of (["SIGTERM", "SIGKILL"] as const).entries()) {
    await expect.poll(() => recordOf("running")?.attempts, { timeout: 60_000 }).toBe(index + 1);
    const pid = recordOf("running")?.pid as number;
    expect((await commit({ "README.md": `During ${signal}` })).stderr).toBe("");
    process.kill(pid, signal);
    await expect.poll(() => existsSync(`/proc/${pid}`), { timeout: 60_000 }).toBe(false);
    expect(await commit({ "README.md": `After ${signal}` })).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("starts again"),
    });
  }
  gate.write({ open: "" });
  await expect.poll(() => recordOf("finished"), { timeout: 120_000 }).toBeDefined();
  expect((await commit({ "README.md": "At last" })).stderr).toMatch(/error\[shape-mismatch\].*\n +--> net.py:8/);
});
