// Uses only Node's own modules: on a fresh clone it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** Runs a program in plain view, and says whether it succeeded. */
export function run(program, args, options = {}) {
  return spawnSync(program, args, { cwd: root, stdio: "inherit", ...options }).status === 0;
}

export function succeedsQuietly(program, args, options = {}) {
  return run(program, args, { stdio: "ignore", ...options });
}

export function stop(message) {
  console.error(message);
  process.exit(2);
}

export function ensureNodeModules() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const isInstalled = ([folder, { version, optional }]) => {
    const manifest = join(root, folder, "package.json");
    return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version === version : optional;
  };
  if (Object.entries(packages).every(isInstalled)) return;
  if (!run("npm", ["ci", "--no-audit", "--no-fund"])) stop("npm could not install the dependencies.");
}

export function findPython(oldestMinor) {
  const isNewEnough = ["-c", `import sys; sys.exit(sys.version_info < (3, ${oldestMinor}))`];
  const names = ["python3", "python", "python3.13", "python3.12", "python3.11"];
  const found = names.find((name) => succeedsQuietly(name, isNewEnough));
  return found ?? stop(`Python 3.${oldestMinor} or newer is needed on PATH.`);
}

/** The interpreter of a virtual environment in the checkout, which is made if it is not there. */
export function ensureEnvironment(folder, oldestMinor) {
  const python = join(root, folder, "bin/python");
  if (existsSync(python)) return python;
  const base = findPython(oldestMinor);
  if (!run(base, ["-m", "venv", folder])) stop(`Could not make ${folder}. On Debian and Ubuntu, install python3-venv.`);
  return python;
}

export function pipInstall(python, args) {
  return run(python, ["-m", "pip", "install", "--disable-pip-version-check", ...args]);
}

/** The interpreter for the tests: `DGR_TEST_PYTHON` as it is, else `.venv` with requirements-dev.txt installed. */
export function ensureTestPython() {
  if (process.env.DGR_TEST_PYTHON) return resolve(process.env.DGR_TEST_PYTHON);
  const python = ensureEnvironment(".venv", 11);
  const wanted = readFileSync(join(root, "requirements-dev.txt"), "utf8");
  const receipt = join(root, ".venv/installed-requirements.txt");
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === wanted) return python;
  console.log("Bringing .venv up to requirements-dev.txt. The first time, this installs several GB.");
  if (!pipInstall(python, ["--quiet", "--no-compile", "-r", "requirements-dev.txt"]))
    stop("pip could not install requirements-dev.txt.");
  // pip compiles on one core. Like pip, pass over the files of a package that are not valid Python.
  const seldomImported = "/tests?/|/testing/_internal/|/transformers/models/(?!auto/|__init__)";
  succeedsQuietly(python, ["-m", "compileall", "-j0", "-x", seldomImported, ".venv/lib"]);
  writeFileSync(receipt, wanted);
  return python;
}
