import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findInterpreter } from "../../src/environment/find-interpreter.ts";
import { testInterpreter, testPython } from "../support/python.ts";
import { temporaryFolder } from "../support/repository.ts";

afterEach(() => vi.unstubAllEnvs());

/** A real virtual environment with the metadata of these distributions. */
function environment(prefix: string, distributions: string[], ...flags: string[]): string {
  execFileSync(testPython, ["-m", "venv", "--without-pip", ...flags, prefix]);
  const site = join(prefix, "lib", readdirSync(join(prefix, "lib"))[0] ?? "", "site-packages");
  for (const name of distributions) mkdirSync(join(site, `${name}.dist-info`));
  return prefix;
}

test("the versions read from disk are those that Python reports", async () => {
  const script = "import importlib.metadata as m, platform; print(platform.python_version(), m.version('torch'))";
  const { version, packages } = await testInterpreter();
  expect(`${version} ${packages.get("torch")}\n`).toBe(execFileSync(testPython, ["-c", script], { encoding: "utf8" }));
});

test("an environment that also sees the system's packages is asked", async () => {
  const python = environment(temporaryFolder(), ["Tensorflow_CPU-2.1.0+local"], "--system-site-packages");
  expect((await findInterpreter({ python }))?.packages.get("tensorflow-cpu")).toBe("2.1.0+local");
});

test("the active environment comes first, then .venv, then PATH; one with no framework gives way", async () => {
  const root = temporaryFolder();
  environment(join(root, ".venv"), ["torch-2.0.0"]);
  const torchIn = async (folder?: string) => (await findInterpreter({ root: folder }))?.packages.get("torch");
  vi.stubEnv("CONDA_PREFIX", undefined);
  vi.stubEnv("PATH", join(environment(temporaryFolder(), ["torch-3.0.0"]), "bin"));
  vi.stubEnv("VIRTUAL_ENV", environment(temporaryFolder(), ["torch-1.0.0"]));
  expect(await torchIn(root)).toBe("1.0.0");
  vi.stubEnv("VIRTUAL_ENV", environment(temporaryFolder(), ["requests-2.0.0"]));
  expect([await torchIn(root), await torchIn()]).toEqual(["2.0.0", "3.0.0"]);
  vi.stubEnv("PATH", root);
  vi.stubEnv("VIRTUAL_ENV", undefined);
  expect(await findInterpreter()).toBeUndefined();
});

test("a named interpreter that cannot be used is an error that says why", async () => {
  const old = environment(temporaryFolder(), ["torch-1.0.0"]);
  writeFileSync(join(old, "pyvenv.cfg"), "include-system-site-packages = false\nversion = 3.8.1\n");
  mkdirSync(join(old, "lib/python3.8/site-packages/torch"), { recursive: true });
  await expect(findInterpreter({ python: old })).rejects.toThrow("is Python 3.8.1, and 3.9 or newer is needed");
  await expect(findInterpreter({ python: process.execPath })).rejects.toThrow("is not a Python interpreter");
  await expect(findInterpreter({ python: join(old, "absent") })).rejects.toThrow("was not found");
});
