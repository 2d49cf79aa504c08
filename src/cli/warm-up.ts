import type { Repository } from "../change/repository.ts";
import { DEFAULT_SETTINGS } from "../config/settings.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { FRAMEWORKS, type Framework } from "../select/frameworks.ts";
import { mayBeResident } from "../trace/resident.ts";
import { RunnerClient } from "../trace/runner-client.ts";

/** The top-level module of each import in the work tree. The index may name blobs that a partial clone lacks. */
async function importsIn({ git }: Repository): Promise<string[]> {
  const options = ["--no-color", "--no-line-number", "--no-column", "-h", "-o", "-E"];
  const found = await git(["grep", ...options, "^(import|from) [A-Za-z_]+", "--", "*.py"]);
  return found.split("\n").flatMap((line) => line.split(" ")[1] ?? []);
}

/** Has the resident process import what the project will ask for. Returns the modules. */
export async function warmUp(repository: Repository, interpreter: Interpreter | undefined): Promise<string[]> {
  if (!interpreter || !mayBeResident()) return [];
  const imports = await importsIn(repository);
  const uses = (framework: Framework): number => imports.filter((name) => framework.imports.includes(name)).length;
  const [framework] = FRAMEWORKS.filter(
    (each) => uses(each) > 0 && each.packages.some((name) => interpreter.packages.has(name)),
  ).sort((a, b) => uses(b) - uses(a));
  if (!framework?.preload) return [];
  const wanted: string[] = [];
  for (const module of framework.companions ?? []) {
    const [name = ""] = module.split(".");
    // A project that is one of these libraries needs a process without it.
    const isUsed = imports.includes(name) && !(await repository.git(["ls-files", "--", `*${name}/__init__.py`]));
    if (isUsed) wanted.push(module);
  }
  const client = new RunnerClient({ interpreter, frameworks: [framework], limits: DEFAULT_SETTINGS.limits });
  try {
    for (const module of [framework.preload, ...wanted]) await client.preload(module);
  } finally {
    await client.close();
  }
  return [framework.preload, ...wanted];
}
