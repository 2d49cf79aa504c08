/** What tells a kept process that the world has changed. */
import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Interpreter } from "../environment/interpreter.ts";
import { RUNNER } from "./runner-process.ts";

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

function stampOf(path: string): unknown {
  try {
    const { size, mtimeMs, ctimeMs } = statSync(path);
    return [path, size, mtimeMs, ctimeMs];
  } catch {
    return path;
  }
}

/** Covers the interpreter, its packages and the runner. Reinstalling a package touches the folder that holds it. */
export function installationStamp({ path, version, packages, folders = [] }: Interpreter): string {
  const runner = readdirSync(RUNNER, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".py"));
  const files = [path, ...folders.filter((each) => each.endsWith("-packages")), ...runner.map((n) => join(RUNNER, n))];
  return digestOf([version, [...packages], folders, files.map(stampOf)]);
}

export function variablesIn(environment: NodeJS.ProcessEnv, matters: (name: string) => boolean): unknown {
  return Object.entries(environment)
    .filter(([name]) => matters(name))
    .sort();
}
