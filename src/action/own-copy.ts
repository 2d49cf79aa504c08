/** dgr-hook has no published home, so the workflows use a copy that the repository's own owner controls. */
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { findCommit, openSubmodule, type Repository } from "../change/repository.ts";
import { UserError } from "../support/errors.ts";

const COMMIT = /\b[0-9a-f]{40}\b/;

export interface Origin {
  url: string;
  host: string;
  owner: string;
}

export async function originOf({ git }: Repository): Promise<Origin | undefined> {
  const url = (await git(["config", "--get", "remote.origin.url"])).trim();
  const [, host, owner] = /^(?:\w+:\/\/)?(?:[^/@]+@)?([^/:]+)(?::\d+)?[:/]([\w-]+)\/[^/]+\/?$/.exec(url) ?? [];
  return host && owner ? { url, host, owner } : undefined;
}

/** That of a checkout, or the one that npm noted when it installed from git into a project. */
async function installedCommit(home: string): Promise<string | undefined> {
  if (existsSync(join(home, ".git"))) return findCommit(openSubmodule(home), "HEAD");
  const lock = join(dirname(home), ".package-lock.json");
  const entry = existsSync(lock) && JSON.parse(readFileSync(lock, "utf8")).packages?.[`node_modules/${basename(home)}`];
  return COMMIT.exec(entry?.resolved?.split("#")[1] ?? "")?.[0];
}

/** npm keeps no such note for a global install, so the copy itself is asked. */
async function newestCommit({ root }: Repository, { url }: Origin): Promise<string | undefined> {
  const options = { cwd: root, env: { GIT_TERMINAL_PROMPT: "0" }, reject: false, timeout: 20_000 };
  const { stdout } = await execa("git", ["ls-remote", "--", url.replace(/[^/]+\/?$/, "dgr-hook"), "HEAD"], options);
  return COMMIT.exec(stdout)?.[0];
}

/** `owner/dgr-hook@commit`. A branch could be moved under a job that can write, so it is the last resort. */
export async function ownersCopy(repository: Repository, home: string): Promise<string> {
  const origin = await originOf(repository);
  if (!origin)
    throw new UserError("origin is not on GitHub, so name your copy of dgr-hook with --action owner/repo@ref");
  return `${origin.owner}/dgr-hook@${(await installedCommit(home)) ?? (await newestCommit(repository, origin)) ?? "main"}`;
}

export function isPinned(action: string): boolean {
  return COMMIT.test(action);
}
