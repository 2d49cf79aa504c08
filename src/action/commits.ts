/** Which two commits an event is about, and enough history in a shallow checkout to compare them. */
import { execa } from "execa";
import { findCommit, type Repository } from "../change/repository.ts";
import { UserError } from "../support/errors.ts";
import type { Context } from "./inputs.ts";

const DEPTHS = [50, 1000, 2 ** 31 - 1];
const FETCH_TIMEOUT_MS = 600_000;

export interface Commits {
  head: string;
  /** Where policy is read. Without one, everything is checked. */
  base?: string;
}

class History {
  failure = "";

  constructor(private readonly repository: Repository) {}

  async fetch(names: string[], depth: number): Promise<boolean> {
    const { root, environment, credentials, git } = this.repository;
    // `--depth` would make a complete clone shallow.
    const isShallow = (await git(["rev-parse", "--is-shallow-repository"])).trim() === "true";
    const options = ["--quiet", "--no-tags", "--no-recurse-submodules", ...(isShallow ? [`--depth=${depth}`] : [])];
    const env = { ...environment, ...credentials, GIT_TERMINAL_PROMPT: "0" };
    const settings = { cwd: root, env, extendEnv: false, reject: false, timeout: FETCH_TIMEOUT_MS };
    const { failed, stderr } = await execa("git", ["fetch", ...options, "origin", ...names], settings);
    if (failed) this.failure = stderr.trim().split("\n")[0] ?? "";
    return !failed;
  }

  private async mergeBase(base: string, head: string): Promise<string | undefined> {
    if (!(await findCommit(this.repository, base)) || !(await findCommit(this.repository, head))) return undefined;
    return (await this.repository.git(["merge-base", base, head])).trim() || undefined;
  }

  /** Fetches ever more history until the two commits have a merge base, and returns that. */
  async connect(base: string, head: string): Promise<string | undefined> {
    for (const depth of DEPTHS) {
      const found = await this.mergeBase(base, head);
      if (found || !(await this.fetch([base, head], depth))) return found;
    }
    return this.mergeBase(base, head);
  }

  async tipOf(branch: string | undefined): Promise<string | undefined> {
    const fetched = branch !== undefined && (await this.fetch([`refs/heads/${branch}`], DEPTHS[0] ?? 1));
    return fetched ? findCommit(this.repository, "FETCH_HEAD") : undefined;
  }
}

/** A new branch, or one whose old commits are gone, is compared with the default branch. */
async function baseOfPush(history: History, { event, sha }: Context): Promise<string | undefined> {
  const { before = "0" } = event;
  if (!/^0+$/.test(before) && (await history.connect(before, sha))) return before;
  const tip = await history.tipOf(event.repository?.default_branch);
  return tip && tip !== sha && (await history.connect(tip, sha)) ? tip : undefined;
}

export async function findCommits(repository: Repository, context: Context): Promise<Commits> {
  const history = new History(repository);
  const { pull_request: pull, merge_group: group } = context.event;
  // Never the merge commit that is checked out: its line numbers are not those of the pull request.
  const head = pull?.head.sha ?? group?.head_sha ?? context.sha;
  const base = pull?.base.sha ?? group?.base_sha;
  if (!base) return { head, base: context.eventName === "push" ? await baseOfPush(history, context) : undefined };
  if (await history.connect(base, head)) return { head, base };
  const reason = history.failure ? `could not be fetched (${history.failure})` : "share no history";
  throw new UserError(`base and head ${reason}: give actions/checkout \`fetch-depth: 0\``);
}
