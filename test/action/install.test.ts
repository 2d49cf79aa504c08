/** The step that `init github` writes is run by bash, with the real uv and real Pythons. */
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { requirementsOf } from "../../src/action/requirements.ts";
import { memoryTree } from "../../src/change/file-tree.ts";
import { dgrHook, run } from "../support/command.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { packageIndex, type Wheel } from "./package-index.ts";

const BEFORE_NUMPY_2 = `import sys
from importlib.metadata import version
if version("numpy") >= "2":
    print("A module that was compiled using NumPy 1.x cannot be run in NumPy 2", file=sys.stderr)
`;

const WHEELS: Wheel[] = [
  ...["1.26.4", "2.4.0"].map((version) => ({ name: "numpy", version })),
  ...["0.7", "0.8"].map((version) => ({ name: "einops", version })),
  ...["tensorflow", "tensorflow-cpu"].flatMap((name) => [
    { name, version: "2.11.0", python: "cp311", requires: ["numpy"], code: BEFORE_NUMPY_2 },
    { name, version: "2.15.1", python: "cp311", requires: ["numpy<2"] },
    { name, version: "2.20.0", requires: ["numpy"] },
  ]),
  { name: "torch", version: "2.2.2", code: BEFORE_NUMPY_2 },
  ...["2.5.0", "2.9.0"].map((version) => ({ name: "torch", version })),
  { name: "torchvision", version: "0.17.2", requires: ["torch==2.2.2", "numpy"] },
  { name: "torchvision", version: "0.20.0", requires: ["torch==2.5.0", "numpy"] },
  { name: "torchvision", version: "0.24.0", requires: ["torch==2.9.0", "numpy"] },
];

const LIST_INSTALLED = `import json, sys
from importlib.metadata import distributions
print(json.dumps({"python": "%d.%d" % sys.version_info[:2], **{d.name: d.version for d in distributions()}}))`;

let PATH: string;

beforeAll(async () => {
  const pixi = [join(folderOfProgram("pixi"), "pixi"), "exec", "--channel", "conda-forge"];
  const folders = ["3.12", "3.11", "3.13"].map(async (version) => {
    const ask = ["--spec", `python=${version}`, "python", "-c", "import sys; print(sys.executable)"];
    const { status, stdout, stderr } = await run("/", [...pixi, ...ask]);
    expect(status, stderr).toBe(0);
    return dirname(stdout);
  });
  PATH = [...(await Promise.all(folders)), folderOfProgram("uv"), "/usr/bin", "/bin"].join(delimiter);
});

const pyproject = (...lines: string[]): string => ['[project]\nname = "demo"\nversion = "1"', ...lines].join("\n");

/** `lock` makes a uv.lock with the oldest versions, and `later` is written after the workflow. */
async function install(files: Record<string, string>, { lock = false, later = {} } = {}) {
  const project = TestRepository.create({ "net.py": "import torch\n", ...files });
  const job = temporaryFolder();
  const env = {
    ...{ PATH, HOME: job, RUNNER_TEMP: job, GITHUB_OUTPUT: join(job, "output") },
    ...{ UV_DEFAULT_INDEX: packageIndex(WHEELS), UV_OFFLINE: "1", UV_PYTHON_DOWNLOADS: "never" },
  };
  if (lock) {
    const { status, stderr } = await run(project.root, ["uv", "lock", "--resolution", "lowest"], env);
    expect(status, stderr).toBe(0);
  }
  await dgrHook(project.root, ["init", "github", "--action", "acme/dgr-hook@main"]);
  project.write(later);
  const steps: { id?: string; env: object; run: string }[] = parse(project.read(".github/workflows/dgr-hook.yml")).jobs
    .trace.steps;
  const step = steps.find(({ id }) => id === "packages");
  const UV_INDEX = packageIndex([{ name: "torch", version: "2.9.0+cpu" }]);
  const outcome = await run(project.root, ["bash", "-ec", step?.run ?? "false"], { ...step?.env, ...env, UV_INDEX });
  const log = outcome.stdout + outcome.stderr;
  if (outcome.status !== 0) return { log };
  const python = readFileSync(env.GITHUB_OUTPUT, "utf8").trim().replace("python=", "");
  return { log, installed: JSON.parse((await run(job, [python, "-c", LIST_INSTALLED])).stdout) };
}

const TENSORFLOW = { "net.py": "import tensorflow as tf\n" };
const OLD_NUMPY = { numpy: "1.26.4" };
const NEW_NUMPY = { numpy: "2.4.0" };

test.each<[string, Record<string, string>, object]>([
  ["nothing but its imports", {}, { python: "3.12", torch: "2.9.0+cpu", ...NEW_NUMPY }],
  [
    "a pin with no wheel for the usual Python",
    { ...TENSORFLOW, "requirements.txt": "tensorflow==2.15.1" },
    { python: "3.11", tensorflow: "2.15.1", ...OLD_NUMPY },
  ],
  [
    "a framework under another name, in an included file, that does not refuse NumPy 2",
    { ...TENSORFLOW, "requirements.txt": "-r base.txt", "base.txt": "tensorflow-cpu==2.11.0" },
    { python: "3.11", "tensorflow-cpu": "2.11.0", ...OLD_NUMPY },
  ],
  [
    "requires-python",
    { "pyproject.toml": pyproject('requires-python = ">=3.13"', 'dependencies = ["torch<2.9"]') },
    { python: "3.13", torch: "2.5.0", ...NEW_NUMPY },
  ],
  [
    "an upper bound on Python beside requirements.txt",
    { "pyproject.toml": pyproject('requires-python = "<3.12,>=3.9"'), "requirements.txt": "torch==2.5.0" },
    { python: "3.11", torch: "2.5.0", ...NEW_NUMPY },
  ],
  [".python-version", { ".python-version": "# Ours\n3.13\n" }, { python: "3.13", torch: "2.9.0+cpu", ...NEW_NUMPY }],
  [
    "an old torch, and an import that it does not list",
    { "requirements.txt": "torch<2.3", "data.py": "import torchvision\n" },
    { python: "3.12", torch: "2.2.2", torchvision: "0.17.2", ...OLD_NUMPY },
  ],
  [
    "its framework in a group",
    { "pyproject.toml": pyproject("[dependency-groups]", 'train = ["torch==2.5.0"]') },
    { python: "3.12", torch: "2.5.0", ...NEW_NUMPY },
  ],
])("a project installs with %s", async (_, files, expected) => {
  const { log, installed } = await install(files);
  expect(installed, log).toEqual(expected);
});

test("uv.lock wins over what is newest, also for one of two conflicting extras and what is added to it", async () => {
  const manifest = pyproject(
    ...['requires-python = ">=3.13"', 'dependencies = ["einops>=0.7"]', "[project.optional-dependencies]"],
    ...['cuda = ["torch>=2.9"]', 'cpu = ["torch>=2.5,<2.9"]'],
    ...["[tool.uv]", 'conflicts = [[{ extra = "cuda" }, { extra = "cpu" }]]'],
  );
  const files = { "pyproject.toml": manifest, "requirements.txt": "einops", "data.py": "import torchvision\n" };
  const { log, installed } = await install(files, { lock: true });
  expect(installed, log).toEqual({
    python: "3.13",
    einops: "0.7",
    torch: "2.5.0",
    torchvision: "0.20.0",
    ...NEW_NUMPY,
  });
});

test("the job follows a pin that changed after the workflow was written, and an import cannot fail it", async () => {
  const files = { "requirements.txt": "torch", "other.py": "import jax\n" };
  const { log, installed } = await install(files, { later: { "requirements.txt": "tensorflow==2.15.1" } });
  expect(installed, log).toEqual({ python: "3.11", tensorflow: "2.15.1", torch: "2.9.0+cpu", ...OLD_NUMPY });
  expect(log).toContain("::warning::jax could not be installed");
});

test("requirements that fit no Python fail the step", async () => {
  const { log, installed } = await install({ "requirements.txt": "torch==0.1" });
  expect([installed, log]).toEqual([
    undefined,
    expect.stringContaining("::error::the project's packages install on no"),
  ]);
});

test.each<[Record<string, string>, string | undefined, string]>([
  [{ "pyproject.toml": '[tool.poetry.dependencies]\neinops = "*"' }, "poetry export", "jax numpy"],
  [{ "pyproject.toml": pyproject('dependencies = ["einops"]'), "poetry.lock": "" }, "poetry export", "jax numpy"],
  [{ "pyproject.toml": '[project]\ndependencies = ["einops"]' }, "tomllib", "jax numpy"],
  [{ "pyproject.toml": "[tool.ruff]" }, undefined, "jax numpy"],
  [{ "net.py": "import keras" }, undefined, "keras tensorflow numpy"],
])("%j is read by %s", async (files, tool, names) => {
  const { after, imported } = await requirementsOf(
    memoryTree({ "net.py": "import jax.numpy\n# import torch\n", ...files }),
  );
  expect(after.at(-2)).toEqual(tool && expect.stringContaining(tool));
  expect(imported.join(" ")).toBe(names);
});
