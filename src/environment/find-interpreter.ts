import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { basename, delimiter, join, posix, resolve } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../support/errors.ts";
import { otherCheckouts } from "./checkouts.ts";
import { frameworksOf, type Interpreter } from "./interpreter.ts";
import { environmentsOf, innerEnvironments } from "./project-environments.ts";
import { type Layout, packagesIn, virtualEnvironmentLayout } from "./site-packages.ts";

export interface InterpreterRequest {
  /** An executable, an environment's folder, or a name on PATH. It is an error if this one cannot be used. */
  python?: string;
  /** The project, whose environments are then considered. */
  root?: string;
  /** Its files may have no say, and no tool is run on them. */
  isUntrusted?: boolean;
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

const foldersOnPath = (): string[] => process.env.PATH?.split(delimiter).filter(Boolean) ?? [];

function inFolders(folders: string[], name: string): string | undefined {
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
  return (basename(python) === python ? inFolders(foldersOnPath(), python) : undefined) ?? direct;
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

type Source = [path: string | undefined, origin: string, project?: string];

async function* sourcesIn(project: string, isTrusted = true): AsyncGenerator<Source> {
  for await (const { prefix, origin } of isTrusted ? environmentsOf(project) : innerEnvironments(project))
    yield [inEnvironment(prefix), origin, project];
}

/** Those of a folder of the repository, and then those of the same folder in the main worktree. */
async function* sourcesOfFolder(root: string, folder: string, others: () => Promise<string[]>): AsyncGenerator<Source> {
  yield* sourcesIn(join(root, folder));
  for (const checkout of await others()) {
    for await (const [path, origin, project] of sourcesIn(join(checkout, folder)))
      yield [path, `${origin}, in the worktree ${checkout}`, project];
  }
}

async function* everySource({ root, isUntrusted }: InterpreterRequest): AsyncGenerator<Source> {
  const { VIRTUAL_ENV, CONDA_PREFIX, DGR_WHEEL_PYTHON } = process.env;
  const active = (prefix: string | undefined, origin: string): Source => {
    const isOwn = root && innerEnvironments(root).some((each) => each.prefix === prefix);
    return [prefix && inEnvironment(prefix), origin, isOwn ? root : undefined];
  };
  yield active(VIRTUAL_ENV, "the active virtual environment");
  yield active(CONDA_PREFIX, "the active conda environment");
  if (root) yield* isUntrusted ? sourcesIn(root, false) : sourcesOfFolder(root, ".", () => otherCheckouts(root));
  // Not only the first: the pre-commit framework puts its own environment before the user's.
  for (const folder of foldersOnPath()) yield [inFolders([folder], "python3") ?? inFolders([folder], "python"), "PATH"];
  yield [DGR_WHEEL_PYTHON, "the environment that dgr-hook is installed in"];
}

/** The first with a framework, since conda's base environment is often active by accident. */
async function bestOf(sources: AsyncGenerator<Source>): Promise<Interpreter | undefined> {
  const seen = new Set<string>();
  const lacking: Interpreter[] = [];
  for await (const [path, origin, project] of sources) {
    if (!path || seen.has(path)) continue;
    seen.add(path);
    const found = await inspect(path, origin);
    if (typeof found === "string") continue;
    if (frameworksOf(found).length > 0) return { ...found, project };
    lacking.push({ ...found, project });
  }
  // Advice on what to install should lead to the project's environment, and never to the pre-commit framework's.
  const isOurs = ({ packages }: Interpreter): boolean => packages.has("dgr-hook");
  return lacking.find(({ project }) => project) ?? lacking.find((each) => !isOurs(each)) ?? lacking[0];
}

/** The active environment, then the project's own, then PATH. */
export async function findInterpreter(request: InterpreterRequest = {}): Promise<Interpreter | undefined> {
  return request.python === undefined ? bestOf(everySource(request)) : namedInterpreter(request.python);
}

/** For a file of a monorepo: the environment of the nearest folder below the root that has one with a framework. */
export type InnerProjects = (path: string) => Promise<Interpreter | undefined>;

/** Nothing if an interpreter was named, since that one is for every file. */
export function innerProjects({ python, root }: { python?: string; root: string }): InnerProjects | undefined {
  if (python !== undefined) return undefined;
  const known = new Map<string, Promise<Interpreter | undefined>>();
  let others: Promise<string[]> | undefined;
  const look = async (folder: string): Promise<Interpreter | undefined> => {
    const found = await bestOf(sourcesOfFolder(root, folder, () => (others ??= otherCheckouts(root))));
    return found && frameworksOf(found).length > 0 ? found : above(folder);
  };
  const above: InnerProjects = async (path) => {
    const folder = posix.dirname(path);
    if (folder === ".") return undefined;
    if (!known.has(folder)) known.set(folder, look(folder));
    return known.get(folder);
  };
  return above;
}
