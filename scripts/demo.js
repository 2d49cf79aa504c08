// Commits examples/small-net/base in a scratch repository, stages examples/small-net/change, and runs dgr-hook on it.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureEnvironment, ensureNodeModules, pipInstall, root, stop, succeedsQuietly } from "./setup.js";

const TORCH = "torch==2.13.0";
const ENVIRONMENT = ".venv-demo";

function hasTorch(python) {
  return succeedsQuietly(python, ["-c", "import importlib.util as u, sys; sys.exit(u.find_spec('torch') is None)"]);
}

function pythonWithTorch() {
  const own = [".venv", ENVIRONMENT].map((folder) => join(root, folder, "bin/python"));
  const found = [process.env.DGR_TEST_PYTHON, "python3", ...own].find((python) => python && hasTorch(python));
  if (found) return found;
  console.log(`Found no torch, so installing ${TORCH} into ${ENVIRONMENT}.`);
  const python = ensureEnvironment(ENVIRONMENT, 10);
  if (!pipInstall(python, ["--quiet", TORCH, "numpy"])) stop(`pip could not install ${TORCH}.`);
  return python;
}

ensureNodeModules();
const python = pythonWithTorch();
const repository = mkdtempSync(join(tmpdir(), "dgr-demo-"));
process.on("exit", () => rmSync(repository, { recursive: true, force: true }));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_")));

function expectStatus(wanted, program, args) {
  const { status } = spawnSync(program, args, { cwd: repository, env, stdio: "inherit" });
  if (status !== wanted) stop(`The demo expected exit status ${wanted} from ${program}, and got ${status}.`);
}

function git(...args) {
  const settings = ["user.name=demo", "user.email=demo@example.invalid", "commit.gpgsign=false"];
  expectStatus(0, "git", ["--no-pager", ...settings.flatMap((setting) => ["-c", setting]), ...args]);
}

function stage(folder) {
  cpSync(join(root, "examples/small-net", folder), repository, { recursive: true });
  git("add", "--all");
}

function dgrHook(wanted, ...args) {
  console.log(`\n$ ${["dgr-hook", ...args].join(" ")}`);
  expectStatus(wanted, process.execPath, [join(root, "bin/dgr-hook.js"), "--python", python, ...args]);
}

git("init", "--quiet");
stage("base");
git("commit", "--quiet", "--no-verify", "--message", "Add SmallNet");
stage("change");
console.log("$ git diff --staged");
git("diff", "--staged", "--unified=2");
dgrHook(1, "--fix");
console.log("\n$ git add --all");
git("add", "--all");
dgrHook(0);
