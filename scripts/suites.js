import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "./setup.js";

/** Counts from a JUnit file. A skipped test counts as failed, and so does a run that failed without naming a test. */
function countsOf(file, succeeded) {
  const xml = existsSync(file) ? readFileSync(file, "utf8") : "";
  const cases = xml.split(/<testcase\b/).slice(1);
  const failed = cases.filter((text) => /<(failure|error|skipped)\b/.test(text)).length;
  return { passed: cases.length - failed, failed: Math.max(failed, succeeded ? 0 : 1) };
}

/** Runs vitest and then pytest, and returns the counts of each. */
export function runSuites(python) {
  const folder = mkdtempSync(join(tmpdir(), "dgr-results-"));
  const [vitest, pytest] = [join(folder, "vitest.xml"), join(folder, "pytest.xml")];
  const reporters = ["--reporter=default", "--reporter=junit", `--outputFile.junit=${vitest}`];
  try {
    return {
      vitest: countsOf(vitest, run("node_modules/.bin/vitest", ["run", ...reporters])),
      pytest: countsOf(pytest, run(python, ["-m", "pytest", "-q", `--junitxml=${pytest}`])),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Names what failed, ends with the totals, and sets the exit status. */
export function conclude(results) {
  const total = (key) => Object.values(results).reduce((sum, counts) => sum + counts[key], 0);
  for (const [name, { failed }] of Object.entries(results)) if (failed > 0) console.log(`FAILED: ${name}`);
  console.log(`${total("passed")} passed, ${total("failed")} failed`);
  process.exitCode = total("failed") > 0 ? 1 : 0;
}
