import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { mayRunUnconfined, RUNNER, runnerEnvironment } from "../runner-process.ts";
import type { TracerOptions } from "../tracer.ts";

const START = "import sys; sys.path[0] = sys.argv.pop(1); from dgr_runner.sandbox.trial import main; main()";
/** The limit is for a model; a plain interpreter must also import the framework. */
const START_SECONDS = 60;

const raised = z.object({ type: z.string(), frames: z.array(z.object({ path: z.string(), line: z.int() })) });
export type Raised = z.infer<typeof raised>;

/** Runs a script as if it were saved at `path`, confined. Nothing unless it raises. */
export async function tryScript(text: string, path: string, options: TracerOptions): Promise<Raised | undefined> {
  const folder = await mkdtemp(join(tmpdir(), "dgr-hook-"));
  try {
    const scratch = join(folder, "scratch");
    await mkdir(scratch);
    const { interpreter, limits, signal } = options;
    const settings = [path, scratch, String(limits.memoryMb), mayRunUnconfined() ? "yes" : ""];
    const args = ["-B", "-c", START, RUNNER, ...settings];
    const { stdout } = await execa(interpreter.path, args, {
      input: text,
      stderr: "ignore",
      env: runnerEnvironment(),
      extendEnv: false,
      reject: false,
      timeout: (limits.seconds + START_SECONDS) * 1000,
      killSignal: "SIGKILL",
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    return stdout ? raised.safeParse(JSON.parse(stdout)).data : undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
