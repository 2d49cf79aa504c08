import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { packageRoot } from "../../src/support/locations.ts";
import { run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { NET, SMALL_NET } from "../support/widened-layer.ts";

const scratch = mkdtempSync(join(tmpdir(), "dgr-test-"));
const source = new TestRepository(join(scratch, "source"));
const gitUrl = `git+file://${source.root}`;
const env = {
  // `npm test` points these at this checkout.
  npm_config_prefix: undefined,
  npm_config_local_prefix: undefined,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  DGR_CACHE_DIR: join(scratch, "cache"),
  PRE_COMMIT_HOME: join(scratch, "pre-commit"),
  VIRTUAL_ENV: dirname(dirname(testPython)),
};

async function succeed(cwd: string, ...command: string[]): Promise<string> {
  const outcome = await run(cwd, command, env);
  expect(outcome, outcome.stderr).toMatchObject({ status: 0 });
  return outcome.stdout;
}

// A repository that holds this checkout as it is now, committed or not.
beforeAll(async () => {
  mkdirSync(source.root);
  const listed = await succeed(packageRoot, "git", "ls-files", "-z", "-co", "--exclude-standard", ":!bench", ":!test");
  for (const path of listed.split("\0").filter((path) => path && existsSync(join(packageRoot, path)))) {
    cpSync(join(packageRoot, path), source.path(path));
  }
  source.git("init", "--quiet");
  source.commit();
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function project(): TestRepository {
  return TestRepository.create({ ...SMALL_NET, "package.json": "{}", ".gitignore": "node_modules\n" });
}

async function expectCommitStopped(repository: TestRepository): Promise<void> {
  repository.write({ "models/net.py": NET.widened, "dgr.toml": "limits.hook-seconds = 120" });
  const { status, stderr } = await run(repository.root, ["git", "commit", "-a", "-m", "Widen conv2"], env);
  expect(stderr).toMatch(/error\[shape-mismatch\].*\n +--> models\/net.py:12/);
  expect(stderr).toContain("nn.Linear(128 * 8 * 8, 10)");
  expect([status, repository.git("rev-list", "--count", "HEAD")]).toEqual([1, "1"]);
}

test("from npm pack", async () => {
  const tarball = await succeed(source.root, "npm", "pack", "--silent", "--pack-destination", scratch);
  const repository = project();
  await succeed(repository.root, "npm", "install", "--save-dev", join(scratch, tarball));
  await succeed(repository.root, "npx", "--no-install", "dgr-hook", "install");
  await expectCommitStopped(repository);
});

test("from a git URL, into a project", async () => {
  const repository = project();
  await succeed(repository.root, "npm", "install", "--save-dev", "--allow-git=root", gitUrl);
  await succeed(repository.root, "npx", "--no-install", "dgr-hook", "install");
  await expectCommitStopped(repository);
});

test("from a git URL, globally", async () => {
  const [prefix, repository] = [temporaryFolder(), project()];
  await succeed(prefix, "npm", "install", "--global", "--prefix", prefix, "--allow-git=root", gitUrl);
  await succeed(repository.root, join(prefix, "bin/dgr-hook"), "install");
  await expectCommitStopped(repository);
});

test("through the pre-commit framework", async () => {
  const repos = [{ repo: source.root, rev: source.git("rev-parse", "HEAD"), hooks: [{ id: "dgr-hook" }] }];
  const repository = project().stage({ ".pre-commit-config.yaml": JSON.stringify({ repos }) });
  await succeed(repository.root, testPython, "-m", "pre_commit", "install");
  await expectCommitStopped(repository);
});

test("a checkout runs an edit to its source at once", async () => {
  const copy = new TestRepository(temporaryFolder());
  for (const path of ["bin", "package.json"]) cpSync(source.path(path), copy.path(path), { recursive: true });
  symlinkSync(join(packageRoot, "node_modules"), copy.path("node_modules"));
  for (const word of ["one", "two"]) {
    copy.write({
      "src/cli/main.ts": "",
      "src/cli/shortcut.ts": `export const answerAtOnce = () => !console.log("${word}");`,
    });
    expect(await succeed(copy.root, process.execPath, "bin/dgr-hook.js")).toBe(word);
  }
});
