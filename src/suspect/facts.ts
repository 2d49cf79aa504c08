/** What a model cannot read off the code: what is installed, and what the check without it found. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Interpreter } from "../environment/interpreter.ts";
import { WHY_NOT_RUN } from "../finding/lines.ts";
import type { StageResult } from "../finding/report.ts";
import { clipped } from "../llm/excerpts.ts";
import { resolveModule } from "../python/module-paths.ts";
import type { ProjectIndex } from "../select/project-index.ts";
import { RUNNER } from "../trace/runner-process.ts";

const MOST_FILES = 40;
const MOST_OF_A_KIND = 6;
/** Finds top-level modules without importing them. */
const LOCATE = `import json, sys, importlib.util as util
specs = {name: util.find_spec(name) for name in sys.argv[1:]}
print(json.dumps({name: spec and str(spec.origin or spec.submodule_search_locations) for name, spec in specs.items()}))`;

export interface Imports {
  installed: string[];
  missing: string[];
}

/** The outside packages that importing these files needs. */
export async function importsOf(
  index: ProjectIndex,
  paths: readonly string[],
  { path: python }: Interpreter,
): Promise<Imports> {
  const packages = paths.flatMap((path) =>
    [...path.matchAll(/\//g)].map(({ index }) => `${path.slice(0, index)}/__init__.py`),
  );
  const files = new Set<string>();
  for (const start of [...paths, ...packages].filter((path) => path.endsWith(".py") && index.tree.has(path)))
    if (files.size < MOST_FILES) for await (const path of index.closureOf(start, MOST_FILES)) files.add(path);
  const own = new Set(
    index.tree.paths.flatMap((path) => (path.endsWith(".py") ? path.replace(/\.py$/, "").split("/") : [])),
  );
  const names = new Set<string>();
  for (const path of [...files].slice(0, MOST_FILES)) {
    for (const { module = "" } of (await index.outline(path)).imports) {
      const [name = ""] = module.split(".");
      if (/^[A-Za-z]\w*$/.test(name) && !resolveModule(index.tree, path, module)) names.add(name);
    }
  }
  const args = ["-c", LOCATE, ...[...names].sort()];
  const { stdout } = await promisify(execFile)(python, args, { cwd: RUNNER }).catch(() => ({ stdout: "{}" }));
  const places = Object.entries<string | null>(JSON.parse(stdout.trim().split("\n").at(-1) ?? "{}"));
  return {
    installed: places.flatMap(([name, place]) => (place?.includes("-packages") ? name : [])),
    missing: places.flatMap(([name, place]) => (place || own.has(name) ? [] : name)),
  };
}

export function environmentFacts({ version, packages }: Interpreter, { installed, missing }: Imports): string[] {
  const versions = installed.map((name) =>
    [name, packages.get(name.replaceAll("_", "-").toLowerCase())].join(" ").trim(),
  );
  return [
    `Python ${version}, on a CPU, offline. Installed: ${versions.join(", ") || "the standard library"}.`,
    ...(missing.length > 0 ? [`Imported by the project and not installed: ${missing.join(", ")}.`] : []),
  ];
}

/** Only what is about these files. */
export function checkFacts({ findings = [], models = [], lines }: StageResult, paths: readonly string[]): string[] {
  const isHere = ({ path }: { path: string }): boolean => paths.includes(path);
  const alarms = findings.filter(({ severity, cause }) => severity !== "note" && isHere(cause));
  const kinds = [
    alarms.map(
      ({ cause, message, fix }) =>
        `${fix ? "Known and patched" : "Known, without a patch"}: ${cause.path}:${cause.line}: ${message}`,
    ),
    models
      .filter((model) => model.status === "passed" && isHere(model))
      .filter(({ harnesses, behaviour }) => harnesses?.[0]?.includes("inputs") || behaviour?.status === "differs")
      .map(({ name, harnesses = [], behaviour }) =>
        [
          `${name} runs`,
          ...harnesses.slice(0, 1),
          ...(behaviour?.status === "differs" ? [behaviour.summary] : []),
        ].join("; "),
      ),
    (lines?.notRun ?? [])
      .filter(isHere)
      .map(({ path, lines, why }) => `Not run, since ${WHY_NOT_RUN[why]}: ${path}: ${lines.join(", ")}`),
  ];
  return kinds.flatMap((kind) => kind.slice(0, MOST_OF_A_KIND).map(clipped));
}
