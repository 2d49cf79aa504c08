/** The job's checkout, as git must be told to use it there. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { openRepository, type Repository } from "../change/repository.ts";
import { UserError } from "../support/errors.ts";
import type { Context } from "./inputs.ts";

/**
 * In a container job the checkout belongs to the runner's user, and git refuses it. Before 2.38, git reads
 * `safe.directory` only from the system's and the user's files, so this stands in for the user's.
 */
function trustOtherOwners(): void {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME, RUNNER_TEMP } = process.env;
  const usual = [join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config"), join(homedir(), ".gitconfig")];
  const includes = (GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : usual).map((path) => `path = ${JSON.stringify(path)}`);
  const file = join(mkdtempSync(join(RUNNER_TEMP || tmpdir(), "dgr-hook-git-")), "config");
  writeFileSync(file, ["[include]", ...includes, "[safe]", "directory = *", ""].join("\n"));
  process.env.GIT_CONFIG_GLOBAL = file;
}

/** The token goes in the environment of each fetch, so that it is neither on disk nor on a command line. */
function credentialsOf(serverUrl: string, token: string): NodeJS.ProcessEnv {
  const header = `http.${serverUrl}/.extraheader`;
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  // An empty value drops the header that actions/checkout may have left; GitHub refuses two.
  const values = ["", `AUTHORIZATION: basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`];
  const entries = values.flatMap((value, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, header],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(first + values.length), ...Object.fromEntries(entries) };
}

export async function openCheckout({ workspace, serverUrl }: Context, token: string | undefined): Promise<Repository> {
  trustOtherOwners();
  const repository = await openRepository(workspace).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${error.message}: run actions/checkout first, and in a container install git before that`);
  });
  return token ? { ...repository, credentials: credentialsOf(serverUrl, token) } : repository;
}
