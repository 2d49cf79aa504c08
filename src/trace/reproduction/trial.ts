import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { packageRoot } from "../../support/locations.ts";
import { runnerEnvironment } from "../runner-process.ts";
import type { TracerOptions } from "../tracer.ts";

const START = "import sys; sys.path[0] = sys.argv.pop(1); from dgr_runner.sandbox.trial import main; main()";
/** The limit is for a model; a plain interpreter must also import the framework. */
const START_SECONDS = 60;

const raised = z.object({ type: z.string(), frames: z.array(z.object({ path: z.string(), line: z.int() })) });
export type Raised = z.infer<typeof raised>;

/** Runs a script as if it were saved at `path`, with no network and no writes. Nothing unless it raises. */
export async function tryScript(text: string, path: string, options: TracerOptions): Promise<Raised | undefined> {
  const scratch = await mkdtemp(join(tmpdir(), "dgr-hook-"));
  try {
    const { interpreter, limits, signal } = options;
    const args = ["-B", "-c", START, join(packageRoot, "runner"), path, scratch, String(limits.memoryMb)];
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
    await rm(scratch, { recursive: true, force: true });
  }
}
