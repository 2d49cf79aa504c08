import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { glanceAtIndex, NOTHING_STAGED } from "../change/glance.ts";
import { messagesBetween } from "../change/messages.ts";
import { type ChangeRequest, readChange } from "../change/read-change.ts";
import { openRepository, type Repository } from "../change/repository.ts";
import { loadSettings, savedFiles } from "../config/load-settings.ts";
import { findInterpreter, innerProjects } from "../environment/find-interpreter.ts";
import { unmetDemands } from "../finding/demands.ts";
import { reaches } from "../finding/finding.ts";
import { wasCutShort } from "../finding/report.ts";
import { isCode } from "../review/parts.ts";
import { review } from "../review/review.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { cutOffBy } from "../support/turns.ts";
import { mayBeResident } from "../trace/resident.ts";
import { finishInBackground, resumeStopped, showFinished } from "./background/hand-over.ts";
import { endDryRun, llmOf, printPrompt, wishesIn, witnessesOf } from "./check-llm.ts";
import type { CheckFlags } from "./flags.ts";
import { interruptionSignal } from "./interruption.ts";
import { adviceOf, applyPatches } from "./patching.ts";
import { printReport } from "./print-report.ts";
import { say, withProgress } from "./terminal.ts";
import { deadlineOf } from "./time-budget.ts";

const UNSTAGED_INSTEAD = "nothing is staged, so the work tree was checked against the last commit";

function withoutLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}

/** A path as the user typed it, as the repository names it. */
export function repositoryPath(root: string, typed: string): string {
  const path = relative(root, withoutLinks(resolve(typed)));
  if (path.split(sep)[0] === ".." || isAbsolute(path)) throw new UserError(`${typed} is outside the repository`);
  return path.split(sep).join("/");
}

function requestOf({ base, all, hook }: CheckFlags): ChangeRequest {
  // The pre-commit framework sets these before a push, and for `--from-ref` and `--to-ref`.
  const { PRE_COMMIT_FROM_REF: from, PRE_COMMIT_TO_REF: to } = process.env;
  return hook && from && to && !base && !all ? { base: from, head: to } : { base, all };
}

/** Leaves the rest of the check, or the model's review, to a background process. Returns what to tell the user. */
async function handOver(repository: Repository, flags: CheckFlags, fails: boolean, isCut: boolean): Promise<string> {
  if (!flags.hook) return "give it more time with --time-budget";
  const { base, all } = requestOf(flags);
  const byHand = `run \`dgr-hook\` for ${isCut ? "the whole check" : "the model's review"}`;
  if (fails || base || all || !flags.trace || !mayBeResident()) return byHand;
  return finishInBackground(repository, { python: flags.python, llm: wishesIn(flags) }).then(
    () =>
      `${isCut ? "the rest is being checked" : "the model reviews this"} in the background, and ${isCut ? "" : "its findings are "}shown at the next commit`,
    (error) => `${byHand}, which cannot go on in the background: ${messageOf(error)}`,
  );
}

/** Returns the exit status. */
export async function runCheck(typedPaths: string[], flags: CheckFlags): Promise<number> {
  const signal = interruptionSignal();
  const repository = await openRepository(process.cwd());
  const { root } = repository;
  if (flags.hook) await showFinished(repository);
  const paths = typedPaths.map((typed) => repositoryPath(root, typed));
  const isUnstaged = !flags.hook && !flags.base && !flags.all && paths.length === 0 && glanceAtIndex() === "empty";
  const request = { ...requestOf(flags), ...(isUnstaged && flags.fix && { base: "HEAD" }), paths };
  const repro = flags.repro ? await (await import("./write-repro.ts")).ReproWriter.in(root) : undefined;
  const settings = await loadSettings(savedFiles(root));
  const chosen = await llmOf(flags, settings);
  // A commit never waits for a model. A push does.
  const isCommit = flags.hook && !request.head;
  const llm = isCommit ? undefined : chosen;
  const { change, report, options, reproduced } = await withProgress(async (onProgress) => {
    const deadline = deadlineOf(flags, settings.limits, llm);
    signal.addEventListener("abort", () => deadline.bringForward(0));
    const [change, interpreter] = await Promise.all([
      cutOffBy(deadline, () => readChange(repository, request)),
      findInterpreter({ python: flags.python, root }),
      // Loaded while git lists the change.
      import("../python/parser.ts").then(({ readyParser }) => readyParser()),
      import("../api/verify.ts"),
    ]);
    const { trace, device, expectSame } = flags;
    const where = { interpreter, projects: innerProjects({ python: flags.python, root }), workTree: root };
    const witnesses = await witnessesOf(flags.witness ?? [], (name) => repositoryPath(root, name), interpreter?.path);
    const message =
      llm?.review && request.base ? await messagesBetween(repository, request.base, request.head) : undefined;
    const suspecting = { witnesses, llm, message, onPrompt: flags.llmDryRun ? printPrompt : undefined };
    const options = { ...where, ...suspecting, settings, trace, device, expectSame, deadline, signal, onProgress };
    const report = await review(change, { ...options, onDiagnosed: repro?.onDiagnosed });
    return { change, report, options, reproduced: await repro?.write(change, report.findings, options) };
  });
  signal.throwIfAborted();

  if (flags.llmDryRun) return endDryRun(report);
  await printReport(report, flags);
  const messages = isUnstaged ? [flags.fix ? UNSTAGED_INSTEAD : NOTHING_STAGED] : [];
  if (flags.fix)
    messages.push(...(await applyPatches(repository, request, { change, report }, (saved) => review(saved, options))));
  else if (flags.format === "text" && report.findings.some(({ fix }) => fix))
    messages.push(adviceOf(flags, request, change));
  const unmet = unmetDemands(report, flags);
  messages.push(...unmet);
  if (reproduced) say(reproduced);
  const fails = unmet.length > 0 || reaches(report.findings, flags.failOn);
  if (flags.hook) resumeStopped(repository);
  const awaitsModel = isCommit && chosen?.review && !chosen.refusal && !fails && change.files.some(isCode);
  if (wasCutShort(report) || awaitsModel) messages.push(await handOver(repository, flags, fails, wasCutShort(report)));
  for (const message of messages) say(message);
  return fails ? 1 : 0;
}
