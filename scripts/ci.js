import { spawn } from "node:child_process";
import { once } from "node:events";
import { ensureNodeModules, ensureTestPython, root } from "./setup.js";
import { conclude, runSlice, runSuites } from "./suites.js";

ensureNodeModules();
const python = ensureTestPython();

const CHECKS = {
  Biome: ["node_modules/.bin/biome", "ci", "--error-on-warnings"],
  tsc: ["node_modules/.bin/tsc"],
  "direction of imports": [process.execPath, "scripts/check-imports.js"],
  "direction of the runner's imports": [
    "env",
    "PYTHONPATH=runner",
    python.replace(/[^/]+$/, "lint-imports"),
    "--no-cache",
  ],
  "Ruff's rules": [python, "-m", "ruff", "check"],
  "Ruff's format": [python, "-m", "ruff", "format", "--check"],
  mypy: [python, "-m", "mypy"],
};

// They run beside pytest, which uses one core.
const checks = Object.entries(CHECKS).map(async ([name, [program, ...args]]) => {
  const [status] = await once(spawn(program, args, { cwd: root, stdio: "inherit" }), "close");
  return [name, { passed: Number(status === 0), failed: Number(status !== 0) }];
});
const tests = { ...runSuites(python), ...runSlice(python) };
conclude({ ...Object.fromEntries(await Promise.all(checks)), ...tests });
