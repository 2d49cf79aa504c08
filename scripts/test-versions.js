// Runs the runner's tests on the oldest and the newest supported versions, or on the sets that are named.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderOfProgram } from "./github-test-tools.js";
import { ensureNodeModules, root, run, stop } from "./setup.js";
import { conclude, runPytest, runVitest } from "./suites.js";
import { VERSION_SETS } from "./version-sets.js";

const RUNNER_TESTS = ["test/runner", "test/frameworks", "test/training", "test/daemon"];

/** Makes it anew unless it was finished with the same packages. */
function ensureSet(name, { conda, pip }) {
  const prefix = join(root, ".venv-versions", name);
  const [python, receipt] = [join(prefix, "bin/python"), join(prefix, "installed.json")];
  const wanted = JSON.stringify({ conda, pip });
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === wanted) return python;
  console.log(`Making .venv-versions/${name}, which takes several GB.`);
  rmSync(prefix, { recursive: true, force: true });
  const tool = (program, ...args) => run(join(folderOfProgram(program), program), [...args, "--quiet"]);
  const isMade =
    tool("micromamba", "create", "--yes", "--override-channels", "-c", "conda-forge", "--prefix", prefix, ...conda) &&
    tool("uv", "pip", "install", "--compile-bytecode", "--python", python, ...pip);
  if (!isMade) stop(`Could not make .venv-versions/${name}.`);
  writeFileSync(receipt, wanted);
  return python;
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(VERSION_SETS);
const unknown = names.find((name) => !Object.hasOwn(VERSION_SETS, name));
if (unknown) stop(`There is no set "${unknown}"; there are ${Object.keys(VERSION_SETS).join(" and ")}.`);
ensureNodeModules();

const results = {};
for (const name of names) {
  const set = VERSION_SETS[name];
  const python = ensureSet(name, set);
  const left = Object.values(set.without).flat();
  const isPytest = (test) => test.includes(".py");
  Object.assign(process.env, { DGR_TEST_PYTHON: python, DGR_VERSION_SET: name });
  const deselected = left.filter(isPytest).map((test) => `--deselect=${test}`);
  results[`pytest on the ${name} set`] = await runPytest(python, [...RUNNER_TESTS, ...deselected]);
  const excluded = left.filter((test) => !isPytest(test)).map((test) => `--exclude=${test}`);
  results[`vitest on the ${name} set`] = await runVitest(["--config=test/versions/vitest.config.ts", ...excluded]);
}
for (const [name, { passed, failed }] of Object.entries(results))
  console.log(`${name}: ${passed} passed, ${failed} failed`);
conclude(results);
