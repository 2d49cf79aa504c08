/** Each environment is made by its real tool. Only the framework in it is a stand-in: its metadata, or a link to ours. */
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { findInterpreter } from "../../src/environment/find-interpreter.ts";
import { installAdvice } from "../../src/environment/install-advice.ts";
import type { Finding } from "../../src/finding/finding.ts";
import { dgrHook, run } from "../support/command.ts";
import { testInterpreter, testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { NET } from "../support/widened-layer.ts";

const PROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.9"\n';
const INACTIVE = { VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined };

beforeEach(() => {
  for (const name of Object.keys(INACTIVE)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

const tool = (name: string): string => join(folderOfProgram(name), name);

async function succeed(cwd: string, command: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const outcome = await run(cwd, command, { ...INACTIVE, ...env });
  expect(outcome, outcome.stderr).toMatchObject({ status: 0 });
  return outcome.stdout;
}

function siteOf(prefix: string): string {
  const release = readdirSync(join(prefix, "lib")).find((name) => /^python3\.\d\d$/.test(name));
  return join(prefix, "lib", release ?? "", "site-packages");
}

async function expectFound(root: string, prefix: string, advice: string): Promise<void> {
  mkdirSync(join(siteOf(prefix), "torch-1.2.3.dist-info"));
  const found = await findInterpreter({ root });
  expect([found?.path, found?.packages.get("torch")]).toEqual([join(prefix, "bin/python"), "1.2.3"]);
  expect(found && installAdvice(found, "einops")).toBe(`to install it: \`${advice}\``);
}

test("uv's, in the project or where UV_PROJECT_ENVIRONMENT puts it", async () => {
  const { root } = new TestRepository(temporaryFolder()).write({ "pyproject.toml": PROJECT });
  await succeed(root, [tool("uv"), "venv", "--offline", "--python", testPython]);
  await expectFound(root, join(root, ".venv"), `uv pip install --python ${root}/.venv/bin/python einops`);
  const moved = { UV_PROJECT_ENVIRONMENT: join(temporaryFolder(), "env") };
  await succeed(root, [tool("uv"), "sync", "--offline", "--python", testPython], moved);
  vi.stubEnv("UV_PROJECT_ENVIRONMENT", moved.UV_PROJECT_ENVIRONMENT);
  await expectFound(root, moved.UV_PROJECT_ENVIRONMENT, "uv add einops");
});

test("Poetry's, outside the project", async () => {
  const { root } = new TestRepository(temporaryFolder()).write({ "pyproject.toml": PROJECT });
  const home = temporaryFolder();
  const variables = { POETRY_VIRTUALENVS_PATH: home, PATH: `${dirname(testPython)}:${process.env.PATH}` };
  await succeed(root, ["poetry", "install", "--no-root"], variables);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  await expectFound(root, join(home, readdirSync(home).find((name) => /^demo/.test(name)) ?? ""), "poetry add einops");
});

test("pixi's", async () => {
  const root = temporaryFolder();
  await succeed(root, [tool("pixi"), "init", "--channel", "conda-forge"]);
  await succeed(root, [tool("pixi"), "add", "python=3.12"]);
  await expectFound(root, join(root, ".pixi/envs/default"), "pixi add --pypi einops");
});

test("the conda environment that environment.yml names", async () => {
  const file = "name: vision\nchannels: [conda-forge]\ndependencies: [python=3.12]\n";
  const { root } = new TestRepository(temporaryFolder()).write({ "environment.yml": file });
  const [home, store] = [temporaryFolder(), temporaryFolder()];
  const create = [tool("micromamba"), "create", "--yes", "--quiet", "--file", "environment.yml"];
  await succeed(root, create, { HOME: home, MAMBA_ROOT_PREFIX: store });
  vi.stubEnv("HOME", home);
  const prefix = join(store, "envs/vision");
  await expectFound(root, prefix, `${prefix}/bin/python -m pip install einops`);
});

test("each project of a monorepo is checked in its own environment, against its own pins", async () => {
  const lacking = NET.base.replace("return self.head(x)", "import cv2\n        return self.head(x * float(cv2.scale))");
  const repository = TestRepository.create({ "vision/net.py": NET.base, ".gitignore": ".venv\n" }).stage({
    "vision/net.py": NET.widened,
    "speech/net.py": lacking,
    "old/pyproject.toml": `${PROJECT}dependencies = ["numpy==1.19.5"]\n`,
    "old/a.py": "import numpy as np\n\nkind = np.float\n",
    "new/requirements.txt": "numpy==2.0.0\n",
    "new/a.py": "import numpy as np\n\nkind = np.float\n",
  });
  const ours = (await testInterpreter()).folders?.filter((folder) => folder.endsWith("site-packages")).join("\n");
  for (const name of ["vision", "speech"]) {
    await succeed(repository.path(name), [tool("uv"), "venv", "--offline", "--python", testPython]);
    writeFileSync(join(siteOf(repository.path(`${name}/.venv`)), "ours.pth"), `${ours}\n`);
  }
  // This one has no NumPy, so its pin decides.
  await succeed(repository.path("old"), [tool("uv"), "venv", "--offline", "--python", testPython]);
  mkdirSync(join(siteOf(repository.path("old/.venv")), "torch-2.0.0.dist-info"));
  const { stdout } = await dgrHook(repository.root, ["--format", "json"], INACTIVE);
  const { findings, models, lines } = JSON.parse(stdout);
  const causes = findings.map(({ cause, severity }: Finding) => `${severity} ${cause.path}`);
  expect(causes.sort()).toEqual(["error new/a.py", "error vision/net.py", "note old/a.py"]);
  const advice = `uv pip install --python ${repository.path("speech/.venv/bin/python")} opencv-python`;
  expect(models).toContainEqual(
    expect.objectContaining({ path: "speech/net.py", reason: expect.stringContaining(advice) }),
  );
  expect(lines.changed).toBeGreaterThan(10);
});
