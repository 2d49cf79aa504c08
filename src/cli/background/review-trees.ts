import { messagesUpTo } from "../../change/messages.ts";
import { changeOfTrees } from "../../change/read-change.ts";
import type { Repository } from "../../change/repository.ts";
import { loadSettings, savedFiles } from "../../config/load-settings.ts";
import type { LlmSetting, Settings } from "../../config/settings.ts";
import { findInterpreter, innerProjects } from "../../environment/find-interpreter.ts";
import type { Report } from "../../finding/report.ts";
import { review } from "../../review/review.ts";
import type { Deadline } from "../../support/deadline.ts";
import { cutOffBy } from "../../support/turns.ts";
import { modelOf } from "../check-llm.ts";
import { interruptionSignal } from "../interruption.ts";
import { withProgress } from "../terminal.ts";
import type { Unfinished } from "./records.ts";

/** Reviews what is already in git, with the work tree's settings. */
export async function reviewTrees(
  repository: Repository,
  { base, tree, python, llm: given = {} }: Pick<Unfinished, "base" | "tree" | "python" | "llm">,
  deadlineFor: (limits: Settings["limits"], llm?: LlmSetting) => Deadline,
): Promise<Report> {
  const { root } = repository;
  const settings = await loadSettings(savedFiles(root));
  const llm = await modelOf(given, settings);
  const deadline = deadlineFor(settings.limits, llm);
  const [change, interpreter] = await Promise.all([
    cutOffBy(deadline, () => changeOfTrees(repository, base, tree)),
    findInterpreter({ python, root }),
  ]);
  const options = {
    settings,
    llm,
    message: llm?.review ? await messagesUpTo(repository, base, tree) : undefined,
    interpreter,
    projects: innerProjects({ python, root }),
    workTree: root,
    signal: interruptionSignal(),
  };
  return withProgress((onProgress) =>
    review(change, { ...options, trace: true, device: "auto", deadline, onProgress }),
  );
}
