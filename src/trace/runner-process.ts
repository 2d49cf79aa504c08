import { dirname, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { execa } from "execa";
import type { Confine } from "../environment/interpreter.ts";
import { packageRoot } from "../support/locations.ts";

/** A running runner: requests go in, and lines of replies come out. */
export interface Channel {
  requests: Writable;
  replies: Readable;
  /** Settles with why it ended. */
  ended: Promise<string>;
  close(): Promise<void>;
}

export interface Launch {
  python: string;
  /** Holds the snapshots. */
  readable: string;
  scratch: string;
  confine?: Confine;
}

const RUNNER = join(packageRoot, "runner");
// `-m` would put the current folder on the path, and PYTHONPATH would be inherited.
const START = "import sys, runpy; sys.path[0] = sys.argv.pop(1); runpy.run_module('dgr_runner', run_name='__main__')";
const NEEDED_WHEN_CONFINED = /^(PATH|LANG|LC_\w+|LD_LIBRARY_PATH|CUDA_\w+|NVIDIA_\w+|KERAS_BACKEND|OPENBLAS_\w+)$/;

export function runnerCommand(python: string, ...args: string[]): string[] {
  return [python, "-B", "-c", START, RUNNER, ...args];
}

export function runnerEnvironment({ scratch, confine }: Pick<Launch, "scratch" | "confine">): NodeJS.ProcessEnv {
  // Git's variables would point the project's code at the index that is being committed.
  const isKept = (name: string): boolean => (confine ? NEEDED_WHEN_CONFINED.test(name) : !name.startsWith("GIT_"));
  const kept = Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
  return { ...kept, PYTHONHASHSEED: "0", PYTHONUTF8: "1", ...(confine && { HOME: scratch, TMPDIR: scratch }) };
}

export function startRunner(launch: Launch): Channel {
  const { python, readable, scratch, confine } = launch;
  const command = runnerCommand(python, "3");
  const [file = "", ...args] = confine ? confine(command, { readable: [readable, RUNNER], scratch }) : command;
  const child = execa(file, args, {
    cwd: confine ? scratch : dirname(scratch),
    env: runnerEnvironment(launch),
    extendEnv: false,
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    buffer: false,
    reject: false,
    forceKillAfterDelay: 500,
  });
  let lastWords = "";
  child.stderr.on("data", (chunk: Buffer) => {
    if (process.env.DGR_DEBUG) process.stderr.write(chunk);
    lastWords = (lastWords + chunk.toString()).slice(-2000);
  });
  const ended = child.then(
    ({ shortMessage, signal }) => signal ?? (lastWords.trim().split("\n").at(-1) || String(shortMessage)),
  );
  return {
    requests: child.stdin,
    replies: child.stdio[3] as Readable,
    ended,
    async close() {
      child.kill();
      await ended;
    },
  };
}
