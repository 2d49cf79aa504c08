import { dirname } from "node:path";
import { execa } from "execa";
import { openRepository, type Repository } from "../change/repository.ts";
import { loadSettings, savedFiles } from "../config/load-settings.ts";
import { findConfinement } from "../environment/confinement.ts";
import { findInterpreter } from "../environment/find-interpreter.ts";
import { frameworksOf, type Interpreter } from "../environment/interpreter.ts";
import { counted } from "../report/plain-text.ts";
import { messageOf } from "../support/errors.ts";
import { cacheFolder } from "../support/locations.ts";
import { printable } from "../support/printable.ts";
import { packageVersion } from "../support/version.ts";
import { installedHook } from "./hook/installation.ts";

type Row = [subject: string, state: string];

const ASK_TORCH = `
import torch
names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
print(", ".join(names) or ("none that torch can use" if torch.version.cuda else "none: this torch is built without CUDA"))
`;

async function describeGpu({ path, packages }: Interpreter): Promise<string> {
  // Away from the project, whose files could shadow a library.
  const options = { reject: false, cwd: dirname(path), timeout: 60_000 };
  if (!packages.has("torch")) {
    const listed = await execa("nvidia-smi", ["--query-gpu=name", "--format=csv,noheader"], options);
    return listed.failed ? "none that nvidia-smi lists" : listed.stdout.split("\n").join(", ");
  }
  const { failed, stdout, stderr } = await execa(path, ["-c", ASK_TORCH], options);
  return failed ? `unknown, since torch fails to start: ${stderr.split("\n").at(-1)}` : stdout;
}

async function interpreterRows(interpreter: Interpreter | undefined): Promise<Row[]> {
  if (!interpreter)
    return [["interpreter", "none found, so only static checks run; activate an environment or pass --python"]];
  const frameworks = frameworksOf(interpreter).map((framework) => framework.join(" "));
  const [gpu, confinement] = await Promise.all([describeGpu(interpreter), findConfinement(interpreter)]);
  return [
    ["interpreter", `${interpreter.path} (Python ${interpreter.version}, from ${interpreter.origin})`],
    [
      "frameworks",
      frameworks.join(", ") || "none, so no model can be traced; activate your environment or pass --python",
    ],
    ["GPU", gpu],
    [
      "confinement",
      `${"confine" in confinement ? "bubblewrap works" : `none: ${confinement.unavailable}`} (only the Action uses it)`,
    ],
  ];
}

async function repositoryRows(repository: Repository): Promise<Row[]> {
  const settings = await loadSettings(savedFiles(repository.root)).then(
    ({ limits, models, baseline = [], llm }) =>
      [
        `${limits.seconds} s and ${limits.memoryMb} MB for each model`,
        `${counted(models.length, "model")} configured`,
        `${counted(baseline.length, "finding")} in the baseline`,
        llm ? `language model ${llm.model} at ${new URL(llm.baseUrl).origin}` : "no language model",
      ].join(", "),
    (error) => `invalid: ${messageOf(error)}`,
  );
  return [
    ["repository", repository.root],
    ["hook", (await installedHook(repository)) ?? "not installed; `dgr-hook install` adds it"],
    ["settings", settings],
  ];
}

/** What `dgr-hook doctor` prints. */
export async function describeSetup(python: string | undefined): Promise<string> {
  const repository = await openRepository(process.cwd()).catch(messageOf);
  const root = typeof repository === "string" ? undefined : repository.root;
  const rows: Row[] = [
    ["dgr-hook", `${packageVersion()} on Node ${process.versions.node}`],
    ...(typeof repository === "string"
      ? [["repository", `none: ${repository}`] as Row]
      : await repositoryRows(repository)),
    ...(await interpreterRows(await findInterpreter({ python, root }))),
    ["cache", cacheFolder()],
  ];
  return rows.map(([subject, state]) => `${subject.padEnd(13)}${printable(state)}\n`).join("");
}
