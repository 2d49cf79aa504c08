import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./setup.js";

export async function succeeds([program, ...args]) {
  const [status] = await once(spawn(program, args, { cwd: root, stdio: "inherit" }), "close");
  return status === 0;
}

/** Counts from a JUnit file. A skipped test counts as failed, and so does a run that failed without naming a test. */
function countsOf(file, succeeded) {
  const xml = existsSync(file) ? readFileSync(file, "utf8") : "";
  const cases = xml.split(/<testcase\b/).slice(1);
  const failed = cases.filter((text) => /<(failure|error|skipped)\b/.test(text)).length;
  return { passed: cases.length - failed, failed: Math.max(failed, succeeded ? 0 : 1) };
}

/** Runs the command that `commandFor` gives for a JUnit file to write, and returns that file's counts. */
async function counted(commandFor) {
  const folder = mkdtempSync(join(tmpdir(), "dgr-results-"));
  const file = join(folder, "junit.xml");
  try {
    return countsOf(file, await succeeds(commandFor(file)));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function runPytest(python, args = []) {
  return counted((file) => [python, "-m", "pytest", "-q", `--junitxml=${file}`, ...args]);
}

export function runVitest(args = []) {
  const vitest = ["node_modules/.bin/vitest", "run", ...args, "--reporter=default", "--reporter=junit"];
  return counted((file) => [...vitest, `--outputFile.junit=${file}`]);
}

/** Scores the cases of bench/slice.toml against their recorded verdicts. Each counts as a test. */
export function runSlice(python) {
  return counted((file) => [python, "bench/gate_cases.py", "--slice", "--jobs=1", `--junit=${file}`]);
}

/** Names what failed, ends with the totals, and sets the exit status. */
export function conclude(results) {
  const total = (key) => Object.values(results).reduce((sum, counts) => sum + counts[key], 0);
  for (const [name, { failed }] of Object.entries(results)) if (failed > 0) console.log(`FAILED: ${name}`);
  console.log(`${total("passed")} passed, ${total("failed")} failed`);
  process.exitCode = total("failed") > 0 ? 1 : 0;
}
