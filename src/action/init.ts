import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openRepository, type Repository } from "../change/repository.ts";
import { MAX_SHARDS } from "../github/runs/run-report.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { UserError } from "../support/errors.ts";
import { workflowsFor } from "./workflows.ts";

export interface InitFlags {
  gpu?: boolean;
  shards: string;
  app?: boolean;
  action?: string;
}

/** dgr-hook has no published home, so the workflows use a copy that the repository's own owner controls. */
async function ownersCopy(repository: Repository): Promise<string> {
  const origin = (await repository.git(["config", "--get", "remote.origin.url"])).trim();
  const owner = /^(?:\w+:\/\/[^/]+\/|[^/:]+:)([\w-]+)\/[^/]+\/?$/.exec(origin)?.[1];
  if (!owner)
    throw new UserError("origin is not on GitHub, so name your copy of dgr-hook with --action owner/repo@ref");
  return `${owner}/dgr-hook@main`;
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
  const repository = await openRepository(process.cwd());
  const action = flags.action ?? (await ownersCopy(repository));
  const workflows = workflowsFor({ action, shards, gpu: flags.gpu ?? false, app: flags.app ?? false });
  const files = new Map([...workflows].map(([path, text]) => [join(repository.root, path), text]));
  for (const [path, text] of files) {
    if (existsSync(path) && readFileSync(path, "utf8") !== text) {
      throw new UserError(`${path} exists and differs: edit it, or delete it and run this again`);
    }
  }
  for (const path of files.keys()) mkdirSync(dirname(path), { recursive: true });
  await writeAtomically(files);
  return [
    ...[...workflows.keys()].map((path) => `Wrote ${path}`),
    ...(flags.action ? [] : [`They use ${action}: push a copy of dgr-hook there, or name another with --action.`]),
    flags.gpu
      ? "Install bubblewrap on the runner, and set the repository variable DGR_PYTHON to its interpreter."
      : "Add the packages that your models import to the `pip install` step.",
    "Then commit them to the default branch.\n",
  ].join("\n");
}
