import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Interpreter } from "../environment/interpreter.ts";
import { cacheFolder } from "../support/locations.ts";
import { PROTOCOL_VERSION, parseReply, passed, type Run, type Trace } from "./protocol.ts";
import { runnerEnvironment } from "./runner-process.ts";
import { digestOf, installationStamp, variablesIn } from "./stamps.ts";

const FORMAT_VERSION = 1;
const MOST_BYTES = 64 << 20;
const MOST_ENTRIES = 500;
/** These differ between a shell and a hook, or two terminals, and a job can start no program. */
const INCIDENTAL = /^(_|(OLD)?PWD|SHLVL|PATH|COLUMNS|LINES|WINDOWID|(SSH|TERM|TMUX|VSCODE|PRE_COMMIT|npm).*)$/;

/** Runs of base, with the harnesses that they found. Whatever goes wrong here only means that one is run again. */
export class RunCache {
  private readonly folder = join(cacheFolder(), "runs");
  private readonly world: unknown;

  constructor(
    interpreter: Interpreter,
    private readonly mostBytes = MOST_BYTES,
  ) {
    const variables = variablesIn(runnerEnvironment(), (name) => !INCIDENTAL.test(name));
    const hasGpu = existsSync("/dev/nvidiactl");
    this.world = [FORMAT_VERSION, PROTOCOL_VERSION, installationStamp(interpreter), variables, hasGpu];
  }

  /** `subject` is all else that the run depends on. */
  get(subject: unknown): Run | undefined {
    const key = digestOf([this.world, subject]);
    try {
      const [checksum, line = ""] = readFileSync(join(this.folder, key), "utf8").split("\n");
      return checksum === digestOf([key, line]) ? parseReply(line)?.run : undefined;
    } catch {
      return undefined;
    }
  }

  /** Keeps only a run in which everything passed: a failure may have been the machine's, or a missing file's. */
  set(subject: unknown, run: Run): void {
    const gaveUp = ({ probed }: Trace): boolean => !!probed?.unfinished.some(({ raised }) => raised);
    if (!run.traces.every((trace) => passed(trace) && !gaveUp(trace))) return;
    const key = digestOf([this.world, subject]);
    const line = JSON.stringify({ version: PROTOCOL_VERSION, id: 0, run });
    const draft = join(this.folder, randomUUID());
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(draft, `${digestOf([key, line])}\n${line}`);
      renameSync(draft, join(this.folder, key));
      this.prune();
    } catch {
      // A draft that is left goes with the oldest entries.
    }
  }

  private prune(): void {
    const entries = readdirSync(this.folder)
      .map((name) => ({ file: join(this.folder, name), stats: statSync(join(this.folder, name)) }))
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let bytes = 0;
    for (const [index, { file, stats }] of entries.entries()) {
      bytes += stats.size;
      if (bytes > this.mostBytes || index >= MOST_ENTRIES) rmSync(file, { force: true });
    }
  }
}
