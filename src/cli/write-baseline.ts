import { join } from "node:path";
import { readChange } from "../change/read-change.ts";
import { openRepository } from "../change/repository.ts";
import { BASELINE_PATH, renderBaseline } from "../config/baseline.ts";
import { loadConfiguration, savedFiles } from "../config/load-settings.ts";
import { findInterpreter, innerProjects } from "../environment/find-interpreter.ts";
import { counted } from "../report/plain-text.ts";
import { review } from "../review/review.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import type { ReviewFlags } from "./flags.ts";
import { interruptionSignal } from "./interruption.ts";
import { say, withProgress } from "./terminal.ts";

export async function writeBaseline({ python, trace, device }: ReviewFlags): Promise<void> {
  const signal = interruptionSignal();
  const repository = await openRepository(process.cwd());
  const { root } = repository;
  const interpreter = await findInterpreter({ python, root });
  const projects = innerProjects({ python, root });
  const settings = await loadConfiguration(savedFiles(root));
  const options = { settings, interpreter, trace, device, workTree: root, signal, listsEveryFinding: true };
  const { findings } = await withProgress(async (onProgress) =>
    review(await readChange(repository, { all: true }), { ...options, projects, onProgress }),
  );
  await writeAtomically(new Map([[join(root, BASELINE_PATH), renderBaseline(findings)]]));
  say(`wrote ${counted(findings.length, "finding")} to ${BASELINE_PATH}; commit it`);
}
