import { devNull } from "node:os";
import { resolve } from "node:path";
import { simpleGit } from "simple-git";
import { messageOf, UserError } from "../support/errors.ts";

/** The one way to git. Only plumbing that reads is used, so the index is never written. */
export interface Repository {
  root: string;
  /** The environment that selects this repository, for git processes that outlive one call. */
  environment: NodeJS.ProcessEnv;
  /** What a fetch needs on top of that. */
  credentials?: NodeJS.ProcessEnv;
  /** Standard output. A silent non-zero status, git's way of saying "none", gives an empty string. */
  git(args: string[], input?: string): Promise<string>;
}

/** What git tells a hook about the commit being made. Under `git commit -a` the index is a temporary file. */
const HOOK_VARIABLES = ["GIT_INDEX_FILE", "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
const SETUP_VARIABLES = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES"];

/** Configuration in variables is how containers and CI jobs give `safe.directory`. */
const CONFIGURATION = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+|PARAMETERS)$/;

function repositoryAt(root: string, named: string[]): Repository {
  const inherited = [...named, ...Object.keys(process.env).filter((name) => CONFIGURATION.test(name))];
  const environment = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || inherited.includes(name)),
  );
  async function git(args: string[], input?: string): Promise<string> {
    try {
      return await simpleGit({
        baseDir: root,
        allowEnvironment: inherited,
        completion: { onClose: true, onExit: false },
        input: () => input,
      }).raw(args);
    } catch (error) {
      const message = messageOf(error);
      if (message.includes("spawn git ENOENT")) throw new UserError("git was not found on PATH");
      const reason = /^(?:fatal|error): (.*)/m.exec(message)?.[1] ?? message.trim().split("\n")[0];
      const advice = reason?.includes("dubious ownership") ? "; if you trust it, add it to git's `safe.directory`" : "";
      throw new UserError(`git ${args[0]} failed: ${reason}${advice}`);
    }
  }
  return { root, environment, git };
}

/** The repository that holds `folder`. */
export async function openRepository(folder: string): Promise<Repository> {
  // Git's variables describe the repository in which we were started, and no other.
  const inherited = folder === process.cwd() ? [...HOOK_VARIABLES, ...SETUP_VARIABLES] : SETUP_VARIABLES;
  for (const name of ["GIT_DIR", "GIT_WORK_TREE"]) {
    // These are relative to where we were started, and git will be run from the top of the work tree.
    if (process.env[name]) process.env[name] = resolve(process.env[name]);
  }
  try {
    const root = await repositoryAt(folder, inherited).git(["rev-parse", "--show-toplevel"]);
    return repositoryAt(root.replace(/\n$/, ""), inherited);
  } catch (error) {
    if (!/not a git repository|must be run in a work tree/.test(messageOf(error))) throw error;
    throw new UserError(`${folder} is not inside a git repository's work tree`);
  }
}

export function openSubmodule(folder: string): Repository {
  return repositoryAt(folder, SETUP_VARIABLES);
}

/** The commit that a name stands for, if there is one. */
export async function findCommit(repository: Repository, name: string): Promise<string | undefined> {
  if (name.startsWith("-")) return undefined;
  return (await repository.git(["rev-parse", "--verify", "--quiet", `${name}^{commit}`])).trim() || undefined;
}

/** What stands for base before the first commit. */
export async function emptyTree({ git }: Repository): Promise<string> {
  return (await git(["hash-object", "-t", "tree", devNull])).trim();
}

/** The records of output that was asked for with `-z`. */
export function records(output: string): string[] {
  return output.split("\0").slice(0, -1);
}
