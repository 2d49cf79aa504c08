import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../support/errors.ts";
import { frameworksOf, type Interpreter } from "./interpreter.ts";
import { type Layout, packagesIn, virtualEnvironmentLayout } from "./site-packages.ts";

export interface InterpreterRequest {
  /** An executable, an environment's folder, or a name on PATH. It is an error if this one cannot be used. */
  python?: string;
  /** The project, whose `.venv` is then considered. */
  root?: string;
}

// Only `sys`: any other module could be shadowed by a file of the project.
const PROBE = "import sys; print('dgr %d.%d.%d' % sys.version_info[:3]); print('\\n'.join(sys.path))";
const OLDEST_MINOR = 9;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function inEnvironment(prefix: string): string | undefined {
  const names = ["bin/python", "bin/python3", "Scripts/python.exe", "python.exe"];
  return names.map((name) => resolve(prefix, name)).find(isExecutable);
}

function onPath(name: string): string | undefined {
  const folders = process.env.PATH?.split(delimiter).filter(Boolean) ?? [];
  return folders.flatMap((folder) => [resolve(folder, name), resolve(folder, `${name}.exe`)]).find(isExecutable);
}

async function askForLayout(path: string): Promise<Layout | undefined> {
  const answer = await promisify(execFile)(path, ["-c", PROBE], { timeout: 20_000 }).catch(() => undefined);
  const [, version, folders = ""] = /^dgr (\d+\.\d+\.\d+)\r?\n([\s\S]*)/m.exec(answer?.stdout ?? "") ?? [];
  return version ? { version, folders: folders.split(/\r?\n/).filter(Boolean) } : undefined;
}

/** The interpreter, or why it cannot be used. */
async function inspect(path: string, origin: string): Promise<Interpreter | string> {
  const layout = virtualEnvironmentLayout(path) ?? (await askForLayout(path));
  if (!layout) return "is not a Python interpreter that starts";
  const [major = 0, minor = 0] = layout.version.split(".").map(Number);
  if (major < 3 || minor < OLDEST_MINOR) return `is Python ${layout.version}, and 3.${OLDEST_MINOR} or newer is needed`;
  return { path, packages: packagesIn(layout.folders), ...layout, origin };
}

/** The executable that a name stands for. It is not started. */
export function locateInterpreter(python: string): string | undefined {
  const direct = isExecutable(python) ? resolve(python) : inEnvironment(python);
  return (basename(python) === python ? onPath(python) : undefined) ?? direct;
}

async function namedInterpreter(python: string): Promise<Interpreter> {
  const path = locateInterpreter(python);
  const found = path
    ? await inspect(path, "--python")
    : existsSync(python)
      ? "is not a Python interpreter"
      : "was not found";
  if (typeof found === "string") throw new UserError(`--python: ${python} ${found}`);
  return found;
}

/**
 * The active environment, then the project's own, then PATH. One without a framework is passed over if a later one
 * has one: conda's base environment is often active by accident.
 */
export async function findInterpreter({ python, root }: InterpreterRequest = {}): Promise<Interpreter | undefined> {
  if (python !== undefined) return namedInterpreter(python);
  const { VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  const candidates: [string | undefined, string][] = [
    [VIRTUAL_ENV && inEnvironment(VIRTUAL_ENV), "the active virtual environment"],
    [CONDA_PREFIX && inEnvironment(CONDA_PREFIX), "the active conda environment"],
    [root && inEnvironment(join(root, ".venv")), "the project's .venv"],
    [root && inEnvironment(join(root, "venv")), "the project's venv"],
    [onPath("python3") ?? onPath("python"), "PATH"],
  ];
  let fallback: Interpreter | undefined;
  for (const [path, origin] of candidates) {
    const found = path && (await inspect(path, origin));
    if (typeof found !== "object") continue;
    if (frameworksOf(found).length > 0) return found;
    fallback ??= found;
  }
  return fallback;
}
