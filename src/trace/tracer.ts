import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Change } from "../change/change.ts";
import type { Confine } from "../environment/interpreter.ts";
import { linesOf } from "../select/affected.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { reversed } from "../source/hunks.ts";
import { UserError } from "../support/errors.ts";
import { bytecodeFolder } from "./bytecode-folder.ts";
import { type Build, type Call, type Run, skippedRun } from "./protocol.ts";
import { RunnerClient } from "./runner-client.ts";
import { startRunner } from "./runner-process.ts";
import { type Patch, Snapshots } from "./snapshots.ts";

export interface TracerOptions {
  python: string;
  device: string;
  limits: { seconds: number; memoryMb: number };
  workTree?: string;
  confine?: Confine;
  signal?: AbortSignal;
}

export interface Request {
  build: Build;
  calls?: readonly Call[];
  /** Look for arguments and inputs that `build` and `calls` leave open. */
  search?: boolean;
  /** Follow sizes back to the source text. */
  explain?: boolean;
  /** Look for faults that raise nothing. */
  probe?: boolean;
}

/** Runs models in base, in head, or in head with a patch. Close it, and nothing is left behind. */
export class Tracer {
  readonly parallelism: number;
  /** Files that may tell the runner how the models are used. */
  related: readonly string[] = [];
  private readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "dgr-hook-")));
  private readonly scratch = join(this.folder, "scratch");
  private readonly snapshots: Snapshots;
  private readonly client: RunnerClient;
  private readonly limit;
  private readonly watch: Record<"base" | "head", Record<string, number[]>> = { base: {}, head: {} };
  private readonly cache: string | null;
  private readonly abort = (): void => void this.client.close();
  private readonly remove = (): void => rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });

  constructor(
    change: Change,
    private readonly options: TracerOptions,
  ) {
    const { python, confine, limits, signal } = options;
    const readable = join(this.folder, "trees");
    for (const folder of [readable, this.scratch]) mkdirSync(folder);
    this.parallelism = Math.max(
      1,
      Math.min(availableParallelism(), 8, Math.floor(totalmem() / 2 ** 20 / limits.memoryMb)),
    );
    this.limit = pLimit(this.parallelism);
    this.snapshots = new Snapshots(readable, change);
    this.client = new RunnerClient(async () => startRunner({ python, readable, scratch: this.scratch, confine }));
    // What an untrusted change compiles must not outlive its review.
    this.cache = confine ? null : bytecodeFolder();
    for (const { path, basePath, hunks } of change.everything
      ? []
      : change.files.filter(({ path }) => isPythonPath(path))) {
      this.watch.head[path] = linesOf(hunks);
      if (basePath) this.watch.base[basePath] = linesOf(reversed(hunks));
    }
    signal?.addEventListener("abort", this.abort);
    process.once("exit", this.remove);
  }

  preload(module: string): void {
    this.client.preload(module);
  }

  run(tree: "base" | "head" | Patch, request: Request): Promise<Run> {
    return this.limit(async () => {
      this.options.signal?.throwIfAborted();
      return typeof tree === "string"
        ? this.runIn(await this.snapshots.rootOf(tree), request, this.watch[tree])
        : this.snapshots.patched(tree, (root) => this.runIn(root, request, {}));
    });
  }

  async close(): Promise<void> {
    this.limit.clearQueue();
    this.options.signal?.removeEventListener("abort", this.abort);
    await this.client.close();
    process.off("exit", this.remove);
    this.remove();
  }

  private async runIn(root: string, request: Request, watch: Record<string, number[]>): Promise<Run> {
    const { device, limits, workTree = null, signal } = this.options;
    const { build, calls = [], search = false, explain = false, probe = false } = request;
    const { scratch, cache, related } = this;
    const place = { root, workTree, scratch, cache, device, limits, watch, related };
    const { run, stopped, busy, refused, fault } = await this.client.run({
      ...place,
      build,
      calls,
      search,
      explain,
      probe,
    });
    signal?.throwIfAborted();
    if (refused) throw new UserError(refused);
    if (busy) return skippedRun(build, `${NOT_NOW}: ${busy}`);
    if (fault && process.env.DGR_DEBUG) process.stderr.write(fault);
    return run ?? skippedRun(build, stopped ?? `${OUR_FAULT}: ${fault?.trim().split("\n").at(-1)}`);
  }
}

/** Leads the reason of a model that was skipped through no fault of its own. */
export const OUR_FAULT = "dgr-hook's runner failed";
export const NOT_NOW = "it could not run just now";
