import { readChange } from "../change/read-change.ts";
import { openRepository } from "../change/repository.ts";
import { takeKey } from "../config/llm-key.ts";
import { loadConfiguration, savedFiles } from "../config/load-settings.ts";
import { findInterpreter, innerProjects } from "../environment/find-interpreter.ts";
import { LAYERS_VERSION } from "../finding/layers.ts";
import { renderLayers } from "../report/layers.ts";
import { traceLayers } from "../review/layers.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { UserError } from "../support/errors.ts";
import { printableJson } from "../support/printable.ts";
import type { ReviewFlags } from "./flags.ts";
import { interruptionSignal } from "./interruption.ts";
import { repositoryPath } from "./run-check.ts";
import { say, withProgress } from "./terminal.ts";

export interface TraceFlags extends Omit<ReviewFlags, "trace"> {
  format: "text" | "json";
}

/** Returns the exit status. */
export async function runTrace(subject: string, { python, device, format }: TraceFlags): Promise<number> {
  const signal = interruptionSignal();
  const [, typed = subject, name] = /^(.*):([^:/\\.]+)$/s.exec(subject) ?? [];
  const repository = await openRepository(process.cwd());
  const { root } = repository;
  const path = repositoryPath(root, typed);
  if (!isPythonPath(path)) throw new UserError(`${typed} is not a Python file or a notebook`);
  const change = await readChange(repository, { all: true, paths: [path] });
  const { limits, models, llm } = await loadConfiguration(savedFiles(root));
  takeKey(llm);
  const interpreter = (await innerProjects({ python, root })?.(path)) ?? (await findInterpreter({ python, root }));
  if (!interpreter) throw new UserError("no Python was found; pass --python PATH, or activate an environment");

  const options = { interpreter, packages: interpreter.packages, device, limits, models, signal };
  const traced = await withProgress((onProgress) =>
    traceLayers(change, { path, name }, { ...options, workTree: root, onProgress }),
  );
  const json = (): string => printableJson({ version: LAYERS_VERSION, models: traced });
  process.stdout.write(format === "json" ? json() : renderLayers(traced));
  if (traced.some(({ status }) => status === "failed")) return 1;
  if (traced.some(({ status }) => status === "passed")) return 0;
  say("no model could be run; the output says why");
  return 2;
}
