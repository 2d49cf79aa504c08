import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { workTree } from "../change/git-trees.ts";
import { openRepository } from "../change/repository.ts";
import { isRunByGitHub } from "../github/hosts.ts";
import { MAX_SHARDS } from "../github/runs/run-report.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { UserError } from "../support/errors.ts";
import { packageRoot } from "../support/locations.ts";
import { isPinned, originOf, ownersCopy } from "./own-copy.ts";
import { requirementsOf } from "./requirements.ts";
import { POSTING_LABEL, type WorkflowChoices, workflowsFor } from "./workflows.ts";

export interface InitFlags {
  gpu?: boolean;
  shards: string;
  app?: boolean;
  action?: string;
  runner?: string;
  python?: string;
  host?: string;
}

/** A name without a dot, or `github.com-work`, is an alias in the user's SSH configuration. */
function isEnterpriseServer(host = "github.com"): boolean {
  return host.includes(".") && !isRunByGitHub(host.replace(/(?<=\.com)-.*/i, ""));
}

function adviceOf({ action, labels, python, requirements, isEnterpriseServer, app }: WorkflowChoices): string[] {
  const interpreter = python ? "" : ", and put DGR_PYTHON=/path/to/its/python in its .env file";
  const packages = requirements?.file ? `They install what ${requirements.file} names. Add any other` : "Add the other";
  return [
    `They use ${action}. Push a copy of dgr-hook there if you have none; --action names another.`,
    "If that copy is private, allow access under its Settings > Actions > General. A public repository needs a public copy.",
    ...(isPinned(action)
      ? []
      : ["Replace its ref with a commit: whoever can move that ref runs code with a token that writes."]),
    ...(isEnterpriseServer ? ["They are for an Enterprise Server; if this is none, pass --host github.com."] : []),
    ...(isEnterpriseServer && !app ? [`Posting needs a runner of its own, labelled ${POSTING_LABEL}.`] : []),
    labels
      ? `Install bubblewrap on the runner${interpreter}. \`dgr-hook doctor\` tries it there.`
      : `${packages} packages that your models import to \`imported\` in the step that installs them.`,
    "Then commit them to the default branch.\n",
  ];
}

/** Writes the workflows, unless one would replace a different file. Returns what to tell the user. */
export async function initGitHub(flags: InitFlags): Promise<string> {
  const shards = Number(flags.shards);
  if (!Number.isInteger(shards) || shards < 1 || shards > MAX_SHARDS) {
    throw new UserError(`--shards must be a whole number from 1 to ${MAX_SHARDS}`);
  }
  if (flags.action !== undefined && !/^[\w-]+\/[\w./-]+@[\w./-]+$/.test(flags.action)) {
    throw new UserError("--action must have the form owner/repo@ref");
  }
  if (flags.runner !== undefined && !/^[A-Za-z][\w.-]*$/.test(flags.runner)) {
    throw new UserError("--runner must be one label, of letters, digits, dots, dashes and underscores");
  }
  const repository = await openRepository(process.cwd());
  const isServer = isEnterpriseServer(flags.host ?? (await originOf(repository))?.host);
  const label = flags.runner ?? (flags.gpu ? "gpu" : undefined);
  const labels = label ? [label] : isServer ? [] : undefined;
  if (flags.python && !labels) throw new UserError("--python is for a self-hosted runner: add --gpu or --runner");
  const choices: WorkflowChoices = {
    action: flags.action ?? (await ownersCopy(repository, packageRoot)),
    requirements: labels ? undefined : await requirementsOf(await workTree(repository)),
    ...{ labels, python: flags.python, isEnterpriseServer: isServer, shards, app: flags.app ?? false },
  };
  const workflows = workflowsFor(choices);
  const files = new Map([...workflows].map(([path, text]) => [join(repository.root, path), text]));
  for (const [path, text] of files) {
    if (existsSync(path) && readFileSync(path, "utf8") !== text) {
      throw new UserError(`${path} exists and differs: edit it, or delete it and run this again`);
    }
  }
  for (const path of files.keys()) mkdirSync(dirname(path), { recursive: true });
  await writeAtomically(files);
  return [...[...workflows.keys()].map((path) => `Wrote ${path}`), ...adviceOf(choices)].join("\n");
}
