/** Decides whether the author's code may run in this job, and in which interpreter. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import type { Change } from "../change/change.ts";
import { type Repository, records } from "../change/repository.ts";
import { findConfinement } from "../environment/confinement.ts";
import { findInterpreter, locateInterpreter } from "../environment/find-interpreter.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { INNER_FOLDERS } from "../environment/project-environments.ts";
import type { Confine } from "../review/options.ts";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";
import { UserError } from "../support/errors.ts";
import type { Context, Inputs } from "./inputs.ts";

/** These hold secrets and a writing token even when a stranger caused them. */
const PRIVILEGED_EVENTS = ["pull_request_target", "workflow_run", "issue_comment"];
const SECRET_NAME = /(^|_)(TOKEN|SECRETS?|PASSWORD|CREDENTIALS?|PAT|(API|ACCESS|PRIVATE|LLM)_?KEY)(_|$)/i;
const CREDENTIAL_FILES = [
  ...[".git-credentials", ".netrc", ".pypirc", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml"],
  ...[".config/gcloud/credentials.db", ".cache/huggingface/token", ".ssh/id_rsa", ".ssh/id_ecdsa", ".ssh/id_ed25519"],
];

const SPLIT_ADVICE =
  "Install bubblewrap, or split the job in two: `mode: check` with `token: ''` and `persist-credentials: false` " +
  "in a job without secrets, then `mode: post` in another. `dgr-hook init github` writes both.";

export interface Clearance {
  interpreter?: Interpreter;
  confine?: Confine;
  /** Why the author's code must not run. */
  refusal?: string;
  /** Why it runs without bubblewrap. */
  caution?: string;
}

export function refuseIfPrivileged({ eventName }: Context): void {
  if (!PRIVILEGED_EVENTS.includes(eventName)) return;
  throw new UserError(
    `\`${eventName}\` is privileged, so no code is checked under it: use \`pull_request\` here, and \`mode: post\` under \`workflow_run\``,
  );
}

async function credentialWithinReach(repository: Repository): Promise<string | undefined> {
  const variable = Object.keys(process.env).find((name) => SECRET_NAME.test(name) && process.env[name]);
  if (variable) return `the variable \`${variable}\``;
  if (
    /^http\..*extraheader=|^remote\..*url=\w+:\/\/[^/@\s]+:[^/@\s]+@/im.test(await repository.git(["config", "--list"]))
  ) {
    return "the token in the checkout's git configuration";
  }
  const file = CREDENTIAL_FILES.find((name) => existsSync(join(homedir(), name)));
  if (file) return `\`~/${file}\``;
  // A runner that takes more than one job keeps its own key above the work folder.
  for (let folder = repository.root; folder !== dirname(folder); folder = dirname(folder)) {
    const selfHosted = process.env.RUNNER_ENVIRONMENT === "self-hosted";
    if (selfHosted && existsSync(join(folder, ".credentials_rsaparams"))) return "the runner's own key";
  }
  return undefined;
}

/** Finding an interpreter starts it, unconfined, so no file of the pull request may have a part in that. */
async function trustedInterpreter(
  repository: Repository,
  python: string | undefined,
): Promise<Interpreter | undefined> {
  const { root } = repository;
  const tracked = records(await repository.git(["ls-files", "-z"]));
  const isTracked = (folder: string): boolean =>
    tracked.some((path) => `${path}/`.startsWith(`${folder}/`) || folder.startsWith(`${path}/`));
  const environment =
    python && relative(root, locateInterpreter(python) ?? resolve(root, python)).replace(/\/bin\/[^/]+$/, "");
  if (environment && isTracked(environment)) {
    throw new UserError("the input `python` names files that are committed, which a pull request could replace");
  }
  // Python imports `sitecustomize` from these folders as it starts.
  delete process.env.PYTHONPATH;
  return findInterpreter({ python, root: INNER_FOLDERS.some(isTracked) ? undefined : root, isUntrusted: true });
}

/** `DGR_PYTHON` is for a runner's own `.env`: GitHub gives a fork's pull request no repository variables. */
export async function clearanceFor(repository: Repository, inputs: Inputs, change: Change): Promise<Clearance> {
  const interpreter = await trustedInterpreter(repository, inputs.python ?? (process.env.DGR_PYTHON || undefined));
  if (!interpreter || !change.files.some(({ path }) => isPythonPath(path) || isConfigPath(path))) return {};
  const confinement = await findConfinement(interpreter);
  if ("confine" in confinement) return { interpreter, confine: confinement.confine };
  const credential = await credentialWithinReach(repository);
  if (credential) {
    const refusal = `${confinement.unavailable}, and the traced code could read ${credential}. ${SPLIT_ADVICE}`;
    return { interpreter, refusal };
  }
  const caution = `${confinement.unavailable}. No credential was found in this job, so models run, unconfined in what they read.`;
  // The same bare environment and fresh process as under confinement.
  return { interpreter, confine: (command) => command, caution };
}
