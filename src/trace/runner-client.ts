import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Interpreter } from "../environment/interpreter.ts";
import { type Job, PROTOCOL_VERSION, parseReply, type Reply } from "./protocol.ts";
import { joinResident, mayBeResident } from "./resident.ts";
import { type Channel, type Confinement, runnerEnvironment, startRunner } from "./runner-process.ts";

export type Answer = Omit<Reply, "version" | "id">;

export interface RunnerOptions {
  interpreter: Interpreter;
  frameworks: readonly { name: string; preload?: string }[];
  limits: { seconds: number };
  confinement?: Confinement;
  signal?: AbortSignal;
}

interface Question {
  request: object;
  answer: (answer: Answer) => void;
}

/** How long past a job's own limit a resident process may stay silent, busy with imports, before it counts as hung. */
const SILENCE_SECONDS = 90;

/**
 * Matches replies to requests. If the resident process goes away, the jobs are done again in a runner of our own.
 * If that dies, its jobs are stopped and the next one starts another.
 */
export class RunnerClient {
  private channel?: Promise<Channel>;
  private readonly waiting = new Map<number, Question>();
  private nextId = 1;
  private closing?: Promise<void>;
  private wantsResident: boolean;
  private cancelling?: Promise<unknown>;
  private hasAnswered = false;
  private silence?: NodeJS.Timeout;
  private readonly abort = (): void => void this.close();

  constructor(readonly options: RunnerOptions) {
    this.wantsResident = !options.confinement && mayBeResident();
    options.signal?.addEventListener("abort", this.abort);
    for (const { preload } of options.frameworks) if (preload) void this.preload(preload);
  }

  /** Settles when the runner has imported the module, or has passed it over. */
  async preload(module: string): Promise<void> {
    await this.ask({ preload: module });
  }

  /** `cancel` ends the job early. */
  run(job: Job, cancel?: AbortSignal): Promise<Answer> {
    const id = this.nextId;
    const stop = (): void => {
      if (this.settle(id, { stopped: "it was cancelled" })) this.cancelling = this.ask({ cancel: id });
    };
    cancel?.addEventListener("abort", stop);
    return this.ask({ job }).finally(() => cancel?.removeEventListener("abort", stop));
  }

  /** A job that was cancelled may write to its tree until the runner has ended it. */
  async cancellations(cutoff?: AbortSignal): Promise<void> {
    if (this.cancelling) await Promise.race([this.cancelling, ...(cutoff ? [once(cutoff, "abort")] : [])]);
  }

  close(): Promise<void> {
    this.closing ??= this.end();
    return this.closing;
  }

  private async end(): Promise<void> {
    const { signal } = this.options;
    signal?.removeEventListener("abort", this.abort);
    const awaits = (kind: string): boolean => [...this.waiting.values()].some(({ request }) => kind in request);
    const hasJobs = !!this.cancelling || awaits("job");
    const channel = await this.channel;
    // The hook's budget is shorter than our patience, so a hook would meet the same hung process at every commit.
    if (this.cancelling && !this.hasAnswered && awaits("preload") && !channel?.isYoung) channel?.shun?.();
    await channel?.close({ hasJobs, isInterrupted: signal?.aborted ?? false });
    for (const id of this.waiting.keys()) this.settle(id, { stopped: "the review was stopped" });
  }

  private ask(request: object): Promise<Answer> {
    if (this.closing) return Promise.resolve({ stopped: "the review was stopped" });
    const id = this.nextId++;
    void this.write({ id, ...request });
    return new Promise((answer) => this.waiting.set(id, { request, answer }));
  }

  private settle(id: number, answer: Answer): boolean {
    this.waiting.get(id)?.answer(answer);
    return this.waiting.delete(id);
  }

  private async write(message: object): Promise<void> {
    this.channel ??= this.open();
    (await this.channel).requests.write(lineOf(message));
    this.silence?.refresh();
  }

  private async open(): Promise<Channel> {
    const { interpreter, frameworks, confinement, limits } = this.options;
    const names = frameworks.map(({ name }) => name);
    const resident = this.wantsResident ? await joinResident(interpreter, names).catch(() => undefined) : undefined;
    this.wantsResident = false;
    const channel = resident ?? startRunner(interpreter.path, confinement);
    channel.requests.on("error", () => {}); // `ended` tells why
    resident?.requests.write(lineOf({ environment: runnerEnvironment() }));
    const patience = Math.min((limits.seconds + SILENCE_SECONDS) * 1000, 2 ** 31 - 1);
    const silence = setTimeout(() => {
      if (this.waiting.size === 0) return;
      resident?.shun?.();
      void resident?.close({ hasJobs: false, isInterrupted: false });
    }, patience).unref();
    this.silence = silence;
    createInterface({ input: channel.replies })
      .on("error", () => {})
      .on("line", (line) => {
        silence.refresh();
        this.hasAnswered = true;
        const reply = parseReply(line);
        if (reply) this.settle(reply.id, reply);
      });
    void channel.ended.then((reason) => {
      clearTimeout(silence);
      if (this.closing) return;
      this.channel = undefined;
      for (const [id, { request }] of this.waiting) {
        if (resident) void this.write({ id, ...request });
        else this.settle(id, { stopped: `the interpreter ended: ${reason}` });
      }
    });
    return channel;
  }
}

function lineOf(message: object): string {
  return `${JSON.stringify({ version: PROTOCOL_VERSION, ...message })}\n`;
}
