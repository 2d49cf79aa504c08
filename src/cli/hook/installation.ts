import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Repository } from "../../change/repository.ts";
import { writeAtomically } from "../../support/atomic-write.ts";
import { UserError } from "../../support/errors.ts";
import { packageRoot } from "../../support/locations.ts";
import {
  EMPTY_SCRIPT,
  earlierName,
  type HookName,
  hasBlock,
  isShellScript,
  type Launch,
  withBlock,
  withoutBlock,
} from "./script.ts";

const EXECUTABLE = 0o755;

interface Hook {
  path: string;
  /** Where a hook that could not take our lines is kept. */
  earlierPath: string;
  isHusky: boolean;
  /** Empty if there is none, or only a link to one. */
  script: string;
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

async function findHook({ root, git }: Repository, name: HookName): Promise<Hook> {
  const hooks = resolve(root, (await git(["rev-parse", "--git-path", "hooks"])).replace(/\n$/, ""));
  // Husky writes its `_` folder anew on every install, and runs the scripts in the folder above.
  const isHusky = basename(hooks) === "_" && ["h", "husky.sh"].some((file) => existsSync(join(hooks, file)));
  const folder = isHusky ? dirname(hooks) : hooks;
  const path = join(folder, name);
  const isFile = existsSync(path) && lstatSync(path).isFile();
  return {
    path,
    earlierPath: join(folder, earlierName(name)),
    isHusky,
    script: isFile ? readFileSync(path, "latin1") : "",
  };
}

async function refuseSharedHooks({ git }: Repository): Promise<void> {
  const [scope, folder] = (await git(["config", "--show-scope", "--get", "core.hooksPath"])).trim().split("\t");
  if (folder === "/dev/null") throw new UserError("hooks are turned off: core.hooksPath is /dev/null");
  if ((scope === "global" || scope === "system") && /^[/~]/.test(folder ?? "")) {
    throw new UserError(
      `core.hooksPath is ${folder} for all your repositories: add \`dgr-hook --hook\` to the pre-commit and pre-merge-commit scripts there, ` +
        "or run `git config core.hooksPath .git/hooks` first",
    );
  }
}

/** Whether the existing hook can take our lines: not a link, another language, or switched off by its mode. */
function canExtend({ path, script, isHusky }: Hook): boolean {
  const stats = lstatSync(path);
  const runs = isHusky || process.platform === "win32" || (stats.mode & 0o100) !== 0;
  return stats.isFile() && runs && isShellScript(script);
}

/** The path of the hook, if it runs dgr-hook. */
export async function installedHook(
  repository: Repository,
  name: HookName = "pre-commit",
): Promise<string | undefined> {
  const { path, script } = await findHook(repository, name);
  return hasBlock(script) ? path : undefined;
}

/** The wheel's command finds its own Node, whatever is on PATH. */
function thisInstallation(): Launch["fallback"] {
  const launcher = process.env.DGR_WHEEL_COMMAND;
  return launcher ? { launcher } : { node: process.execPath, launcher: join(packageRoot, "bin/dgr-hook.js") };
}

/** Returns what was done, as a sentence. */
export async function installHook(repository: Repository, name: HookName, python?: string): Promise<string> {
  await refuseSharedHooks(repository);
  const hook = await findHook(repository, name);
  const { path, earlierPath } = hook;
  const extendsHook = isPresent(path) && (hasBlock(hook.script) || canExtend(hook));
  const movesHook = isPresent(path) && !extendsHook;
  if (movesHook && isPresent(earlierPath)) throw new UserError(`both ${path} and ${earlierPath} exist: remove one`);

  // A script that gets committed should not name this machine's paths if it need not.
  const isCommitted = path.startsWith(repository.root + sep) && !path.includes(`${sep}.git${sep}`);
  const isPortable = isCommitted && existsSync(join(repository.root, "node_modules/.bin/dgr-hook"));
  const fallback = isPortable ? undefined : thisInstallation();
  const runsEarlierHook = movesHook || isPresent(earlierPath);
  const script = withBlock(extendsHook ? hook.script : EMPTY_SCRIPT, { name, fallback, python, runsEarlierHook });

  mkdirSync(dirname(path), { recursive: true });
  if (movesHook) renameSync(path, earlierPath);
  try {
    await writeAtomically(new Map([[path, Buffer.from(script, "latin1")]]), extendsHook ? undefined : EXECUTABLE);
  } catch (error) {
    if (movesHook) renameSync(earlierPath, path);
    throw error;
  }
  return `installed in ${path}${movesHook ? `; the hook that was there is kept as ${earlierName(name)}` : ""}`;
}

/** Leaves the hook as it was before `installHook`. Returns what was done, as a sentence. */
export async function uninstallHook(repository: Repository, name: HookName): Promise<string> {
  const { path, earlierPath, script } = await findHook(repository, name);
  if (!hasBlock(script)) return `not installed in ${path}`;
  const rest = withoutBlock(script);
  if (rest !== EMPTY_SCRIPT) {
    await writeAtomically(new Map([[path, Buffer.from(rest, "latin1")]]));
    return `removed from ${path}${isPresent(earlierPath) ? `; ${earlierName(name)} no longer runs` : ""}`;
  }
  if (isPresent(earlierPath)) renameSync(earlierPath, path);
  else rmSync(path);
  return `removed from ${path}`;
}
