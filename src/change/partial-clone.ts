/** A partial clone lacks some blobs. Left to itself, git fetches each alone when it is read or measured, and fails offline. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isConfigPath, isInstalledPath, isPythonPath } from "../source/file-kinds.ts";
import type { Repository } from "./repository.ts";

const FETCH_TIMEOUT_MS = 120_000;
/** The user's way to their remote, which commands that only read have no need of. */
const TRANSPORT = /^GIT_(SSH|ASKPASS|SSL_|PROXY_|HTTP_)/;

export interface Blob {
  path: string;
  id: string;
  isLink: boolean;
}

/** Those that are still absent, and why the needed ones among them could not be had. */
export interface Absent {
  ids: ReadonlySet<string>;
  needed: string[];
  failure?: string;
}

interface Clone {
  remote: Promise<string | undefined>;
  /** Base and head share most blobs, so one waits for the other's fetch. */
  turn: Promise<unknown>;
  failure?: string;
}

const clones = new WeakMap<Repository, Clone>();

function cloneOf(repository: Repository): Clone {
  const clone = clones.get(repository) ?? {
    turn: Promise.resolve(),
    remote: repository
      .git(["config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"])
      .then((lines) => /^(?:remote\.(.+)\.promisor true|extensions\.partialclone (.+))$/m.exec(lines))
      .then((found) => found?.[1] ?? found?.[2]),
  };
  clones.set(repository, clone);
  return clone;
}

export async function isPartialClone(repository: Repository): Promise<boolean> {
  return (await cloneOf(repository).remote) !== undefined;
}

/** Notebooks and JSON can be large, so they count only where the user has them checked out. */
function isNeeded({ root }: Repository, { path, isLink }: Blob): boolean {
  const isSource = (isPythonPath(path) || isConfigPath(path)) && !isInstalledPath(path);
  return isLink || (isSource && (!/\.(ipynb|json)$/.test(path) || existsSync(join(root, path))));
}

/** The command that git itself runs for one blob. Returns why it failed, if it did. */
async function fetchBlobs(repository: Repository, remote: string, ids: string[]): Promise<string | undefined> {
  const { execa } = await import("execa");
  const transport = Object.entries(process.env).filter(([name]) => TRANSPORT.test(name));
  const env = { ...Object.fromEntries(transport), ...repository.environment, ...repository.credentials };
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"];
  const { failed, stderr } = await execa(
    "git",
    ["-c", "fetch.negotiationAlgorithm=noop", "fetch", ...options, "--stdin", "--", remote],
    {
      ...{ cwd: repository.root, env: { ...env, GIT_TERMINAL_PROMPT: "0" }, extendEnv: false },
      ...{ input: `${ids.join("\n")}\n`, reject: false, timeout: FETCH_TIMEOUT_MS },
    },
  );
  return failed
    ? stderr
        .trim()
        .split("\n")[0]
        ?.replace(/^fatal: /, "") || "no answer"
    : undefined;
}

/** Fetches, at one go, the source files among the blobs of a commit, or else of the index. */
export function fetchSources(repository: Repository, blobs: readonly Blob[], commit?: string): Promise<Absent> {
  const clone = cloneOf(repository);
  const result = clone.turn.then(async (): Promise<Absent> => {
    const start = commit ? ["--no-walk", commit] : ["--indexed-objects"];
    const listed = await repository.git(["rev-list", "--objects", "--missing=print", "--quiet", ...start]);
    const ids = new Set(listed.match(/(?<=^\?)\w+/gm));
    const needed = blobs.filter((blob) => ids.has(blob.id) && isNeeded(repository, blob));
    if (needed.length === 0) return { ids, needed: [] };
    const wanted = [...new Set(needed.map(({ id }) => id))];
    clone.failure ??= await fetchBlobs(repository, (await clone.remote) ?? "origin", wanted);
    if (clone.failure) return { ids, needed: needed.map(({ path }) => path), failure: clone.failure };
    for (const id of wanted) ids.delete(id);
    return { ids, needed: [] };
  });
  clone.turn = result.catch(() => undefined);
  return result;
}
