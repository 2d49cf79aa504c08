import { type ChildProcess, spawn } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Confine } from "../environment/interpreter.ts";
import { packageRoot } from "../support/locations.ts";

/** A running runner: requests go in, and lines of replies come out. */
export interface Channel {
  requests: Writable;
  replies: Readable;
  /** Settles with why it ended. */
  ended: Promise<string>;
  /** Keeps later reviews from a resident process that seems to hang. */
  shun?(): void;
  /** Of a resident process whose silence may still be its first imports. */
  isYoung?: boolean;
  /** Settles when its jobs are gone. */
  close(state: { hasJobs: boolean; isInterrupted: boolean }): Promise<void>;
}

export interface Confinement {
  confine: Confine;
  /** Holds the snapshots, and all else that jobs write to. */
  scratch: string;
}

export const RUNNER = join(packageRoot, "runner");
// `-m` would put the current folder on the path, and PYTHONPATH would be inherited.
const START = "import sys, runpy; sys.path[0] = sys.argv.pop(1); runpy.run_module('dgr_runner', run_name='__main__')";
const NEEDED_WHEN_CONFINED =
  /^(PATH|LANG|LC_\w+|LD_LIBRARY_PATH|CUDA_\w+|NVIDIA_\w+|KERAS_BACKEND|OPENBLAS_\w+|DGR_WORKERS|PYTHONPATH|PYENV_\w+)$/;
/** Whatever prints as Python starts cannot spoil a descriptor of our own, but Windows hands on only the usual three. */
const REPLIES = process.platform === "win32" ? 1 : 3;
const GRACE_MILLISECONDS = 500;

/** Whether the user lets scripts and tests run on a system that cannot confine them. No file of a repository can. */
export function mayRunUnconfined(): boolean {
  return process.env.DGR_UNCONFINED === "1";
}

export function runnerCommand(python: string, ...args: string[]): string[] {
  return [python, "-B", "-c", START, RUNNER, ...args];
}

export function runnerEnvironment(confinement?: Pick<Confinement, "scratch">): NodeJS.ProcessEnv {
  // Git's variables would point the project's code at the index that is being committed.
  const isKept = (name: string): boolean => (confinement ? NEEDED_WHEN_CONFINED.test(name) : !name.startsWith("GIT_"));
  const kept = Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
  const home = confinement && {
    HOME: confinement.scratch,
    TMPDIR: confinement.scratch,
    // Where `pip install --user` puts packages, which Python would look for in the new home.
    PYTHONUSERBASE:
      process.env.PYTHONUSERBASE ?? (process.platform === "linux" ? join(homedir(), ".local") : undefined),
  };
  // macOS aborts a forked process that first uses an Objective-C class, and reads this only as a program starts.
  const forking = process.platform === "darwin" && { OBJC_DISABLE_INITIALIZE_FORK_SAFETY: "YES" };
  return { ...kept, ...forking, PYTHONHASHSEED: "0", PYTHONUTF8: "1", ...home };
}

/** Settles with the signal or error that ended a process, or else its exit status. */
export function endOf(child: ChildProcess): Promise<string | number> {
  return new Promise((resolve) => {
    child.on("error", ({ message }) => resolve(message));
    child.on("close", (status, signal) => resolve(signal ?? Number(status)));
  });
}

/** Lets a runner end its jobs first, if it has any. A long import does not hear a polite request. */
export async function terminate(child: ChildProcess, ended: Promise<unknown>, hasJobs: boolean): Promise<void> {
  if (hasJobs && child.kill()) await Promise.race([ended, sleep(GRACE_MILLISECONDS, undefined, { ref: false })]);
  child.kill("SIGKILL");
  for (const stream of child.stdio) stream?.destroy();
  await ended;
}

/** A runner for this review alone. It also ends by itself when this process does, since its requests end. */
export function startRunner(python: string, confinement?: Confinement): Channel {
  const command = runnerCommand(python, String(REPLIES));
  const [file = "", ...args] = confinement
    ? confinement.confine(command, { readable: [RUNNER], scratch: confinement.scratch })
    : command;
  const child = spawn(file, args, {
    cwd: confinement?.scratch ?? RUNNER,
    env: runnerEnvironment(confinement),
    stdio: REPLIES === 1 ? "pipe" : ["pipe", "ignore", "pipe", "pipe"],
  });
  let lastWords = "";
  child.stderr?.on("data", (chunk: Buffer) => {
    if (process.env.DGR_DEBUG) process.stderr.write(chunk);
    lastWords = (lastWords + chunk.toString()).slice(-2000);
  });
  const ended = endOf(child).then((end) =>
    typeof end === "string" ? end : lastWords.trim().split("\n").at(-1) || `exit status ${end}`,
  );
  return {
    requests: child.stdin as Writable,
    replies: child.stdio[REPLIES] as Readable,
    ended,
    close: ({ hasJobs }) => terminate(child, ended, hasJobs),
  };
}
