import { execa } from "execa";
import { workTree } from "../change/git-trees.ts";
import { openRepository, type Repository } from "../change/repository.ts";
import { idleSettings } from "../config/idle-settings.ts";
import { loadSettings, savedFiles } from "../config/load-settings.ts";
import { findConfinement } from "../environment/confinement.ts";
import { findInterpreter } from "../environment/find-interpreter.ts";
import { frameworksOf, type Interpreter } from "../environment/interpreter.ts";
import { outsideRange } from "../environment/supported-versions.ts";
import type { Report } from "../finding/report.ts";
import { counted } from "../report/plain-text.ts";
import type { ReviewOptions } from "../review/options.ts";
import { messageOf } from "../support/errors.ts";
import { cacheFolder } from "../support/locations.ts";
import { printable } from "../support/printable.ts";
import { packageVersion } from "../support/version.ts";
import { mayRunUnconfined } from "../trace/runner-process.ts";
import { modelOf } from "./check-llm.ts";
import { installedHook } from "./hook/installation.ts";
import { trialRun } from "./trial-run.ts";

type Row = [subject: string, state: string, works?: boolean];

export interface DoctorFlags {
  python?: string;
  device: ReviewOptions["device"];
}

async function listedGpus(): Promise<string> {
  const options = { reject: false, timeout: 20_000 };
  const listed = await execa("nvidia-smi", ["--query-gpu=name,driver_version", "--format=csv,noheader"], options);
  return listed.failed
    ? "none that nvidia-smi lists"
    : listed.stdout.replaceAll(", ", ", driver ").replaceAll("\n", "; ");
}

function confinementText(confinement: Report["confinement"]): string {
  if (!confinement) return "not known, since no model ran";
  if (confinement !== "none") return `${confinement}: a run changes only its scratch area, and has no network`;
  return mayRunUnconfined()
    ? "none, and DGR_UNCONFINED=1 lets scripts and tests run with your own rights"
    : "none, so only imports and definitions run, and no scripts or tests; see docs/security.md";
}

async function interpreterRows(interpreter: Interpreter | undefined, { device }: DoctorFlags): Promise<Row[]> {
  if (!interpreter)
    return [["interpreter", "none found, so only static checks run; activate an environment or pass --python"]];
  const frameworks = frameworksOf(interpreter).map((framework) => framework.join(" "));
  const [gpu, confinement] = await Promise.all([listedGpus(), findConfinement(interpreter)]);
  const confine = "confine" in confinement ? confinement.confine : undefined;
  // A resident process would answer for the machine as it was when it started.
  process.env.DGR_DAEMON = "0";
  const [free, confined] = await Promise.all([
    trialRun(interpreter, { device }),
    confine && trialRun(interpreter, { device, confine }),
  ]);
  const unsupported = outsideRange(interpreter);
  const starts = "unavailable" in confinement ? confinement.unavailable : "bubblewrap works";
  return [
    ["interpreter", `${interpreter.path} (Python ${interpreter.version}, from ${interpreter.origin})`],
    [
      "frameworks",
      frameworks.join(", ") || "none, so no model can be traced; activate your environment or pass --python",
    ],
    ...(unsupported ? [["versions", unsupported] satisfies Row] : []),
    ["GPU", gpu],
    ["trial", free?.text ?? "not made: it needs torch, Keras or Flax", free?.works],
    ["confinement", confinementText(free?.confinement)],
    ["Action", confined ? `under bubblewrap, ${confined.text}` : starts, confined?.works],
  ];
}

async function idleRows(repository: Repository): Promise<Row[]> {
  const idle = await idleSettings(await loadSettings(savedFiles(repository.root)), await workTree(repository));
  return idle.map(({ reason }) => ["", reason]);
}

async function modelText({ root }: Repository): Promise<string> {
  const llm = await modelOf({}, await loadSettings(savedFiles(root)));
  if (!llm) return "no language model; `dgr-hook init model` sets one up";
  const where = llm.baseUrl ? `at ${new URL(llm.baseUrl).origin}` : "through a command";
  return (
    llm.refusal ??
    `${llm.model} ${where}, ${llm.review ? "which reviews each change" : "which is asked only for patches"}`
  );
}

async function repositoryRows(repository: Repository): Promise<Row[]> {
  const settings = await loadSettings(savedFiles(repository.root)).then(
    ({ limits, models, baseline = [] }) =>
      [
        `${limits.seconds} s and ${limits.memoryMb} MB for each model`,
        `${counted(models.length, "model")} configured`,
        `${counted(baseline.length, "finding")} in the baseline`,
      ].join(", "),
    (error) => `invalid: ${messageOf(error)}`,
  );
  const hook = await installedHook(repository);
  const missesMerges = hook && !(await installedHook(repository, "pre-merge-commit"));
  return [
    ["repository", repository.root],
    ["hook", hook ?? "not installed; `dgr-hook install` adds it"],
    ...(missesMerges ? [["merges", "not checked; run `dgr-hook install` again"] satisfies Row] : []),
    ["settings", settings],
    ...(settings.startsWith("invalid") ? [] : [["model", await modelText(repository).catch(messageOf)] as Row]),
    ...(settings.startsWith("invalid") ? [] : await idleRows(repository)),
  ];
}

/** What `dgr-hook doctor` prints, and whether every trial went well. */
export async function describeSetup(flags: DoctorFlags): Promise<{ text: string; works: boolean }> {
  const repository = await openRepository(process.cwd()).catch(messageOf);
  const root = typeof repository === "string" ? undefined : repository.root;
  const rows: Row[] = [
    ["dgr-hook", `${packageVersion()} on Node ${process.versions.node}`],
    ...(typeof repository === "string"
      ? [["repository", `none: ${repository}`] as Row]
      : await repositoryRows(repository)),
    ...(await interpreterRows(await findInterpreter({ python: flags.python, root }), flags)),
    ["cache", cacheFolder()],
  ];
  const text = rows.map(([subject, state]) => `${subject.padEnd(13)}${printable(state)}\n`).join("");
  return { text, works: rows.every(([, , works]) => works !== false) };
}
