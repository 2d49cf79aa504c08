import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { glanceAtIndex, NOTHING_STAGED } from "../change/glance.ts";
import { type ChangeRequest, readChange } from "../change/read-change.ts";
import { openRepository, type Repository } from "../change/repository.ts";
import { takeKey } from "../config/llm-key.ts";
import { loadSettings, savedFiles } from "../config/load-settings.ts";
import type { LlmSetting } from "../config/settings.ts";
import { findInterpreter, innerProjects } from "../environment/find-interpreter.ts";
import { unmetDemands } from "../finding/demands.ts";
import { reaches } from "../finding/finding.ts";
import { wasCutShort } from "../finding/report.ts";
import { review } from "../review/review.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { cutOffBy } from "../support/turns.ts";
import { mayBeResident } from "../trace/resident.ts";
import { finishInBackground, resumeStopped, showFinished } from "./background/hand-over.ts";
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

function llmOf({ llmModel, llmUrl }: CheckFlags, configured: LlmSetting | undefined): LlmSetting | undefined {
  if (llmModel === undefined && llmUrl === undefined) return configured;
  const model = llmModel ?? configured?.model;
  const baseUrl = llmUrl ?? configured?.baseUrl;
  if (!model || !baseUrl) throw new UserError("a language model needs both --llm-model and --llm-url");
  if (!/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl))
    throw new UserError(`--llm-url: ${baseUrl} is not an http or https URL`);
  // A configured key belongs to the configured server.
  return { model, baseUrl, keyVariable: baseUrl === configured?.baseUrl ? configured.keyVariable : undefined };
}

/** Sees to what the deadline cut off, and returns what to tell the user. */
async function afterTheCut(repository: Repository, flags: CheckFlags, fails: boolean): Promise<string> {
  if (!flags.hook) return "give it more time with --time-budget";
  const { base, all } = requestOf(flags);
  if (fails || base || all || !flags.trace || !mayBeResident()) return "run `dgr-hook` for the whole check";
  return finishInBackground(repository, flags.python).then(
    () => "the rest is being checked in the background, and shown at the next commit",
    (error) => `run \`dgr-hook\` for the whole check, which cannot go on in the background: ${messageOf(error)}`,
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
  const { change, report, options, reproduced } = await withProgress(async (onProgress) => {
    const configured = await loadSettings(savedFiles(root));
    takeKey(configured.llm);
    const settings = { ...configured, llm: llmOf(flags, configured.llm) };
    const deadline = deadlineOf(flags, settings.limits);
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
    const options = { ...where, settings, trace, device, expectSame, deadline, signal, onProgress };
    const report = await review(change, { ...options, onDiagnosed: repro?.onDiagnosed });
    return { change, report, options, reproduced: await repro?.write(change, report.findings, options) };
  });
  signal.throwIfAborted();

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
  if (wasCutShort(report)) messages.push(await afterTheCut(repository, flags, fails));
  for (const message of messages) say(message);
  return fails ? 1 : 0;
}
