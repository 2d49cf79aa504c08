// Runs a script of bench/ with the tests' interpreter: `node scripts/bench.js SCRIPT [ARGUMENTS]`.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ensureNodeModules, ensureTestPython, root } from "./setup.js";

const [script, ...args] = process.argv.slice(2);
ensureNodeModules();
// npm moves to the package's folder, but paths among the arguments are meant from where it was called.
const options = { cwd: process.env.INIT_CWD, stdio: "inherit" };
process.exitCode = spawnSync(ensureTestPython(), [join(root, "bench", script), ...args], options).status ?? 1;
