import { ensureNodeModules, ensureTestPython, run } from "./setup.js";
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

const results = {};
for (const [name, [program, ...args]] of Object.entries(CHECKS)) {
  console.log(`== ${name}`);
  results[name] = run(program, args) ? { passed: 1, failed: 0 } : { passed: 0, failed: 1 };
}
conclude({ ...results, ...runSuites(python), ...runSlice(python) });
