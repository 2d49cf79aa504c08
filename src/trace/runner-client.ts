import { createInterface } from "node:readline";
import { PROTOCOL_VERSION, parseReply, type Reply } from "./protocol.ts";
import type { Channel } from "./runner-process.ts";

type Answer = Omit<Reply, "version" | "id">;

/** Matches replies to requests. If the runner dies, its jobs are stopped and the next one starts another. */
export class RunnerClient {
  private connection?: { channel: Promise<Channel>; waiting: Map<number, (answer: Answer) => void> };
  private nextId = 1;
  private closed = false;

  constructor(private readonly connect: () => Promise<Channel>) {}

  /** Starts a slow import, so that it goes on while snapshots are written. */
  preload(module: string): void {
    void this.send({ preload: module });
  }

  run(job: object): Promise<Answer> {
    return new Promise((resolve) => this.send({ job }, resolve));
  }

  async close(): Promise<void> {
    this.closed = true;
    await (await this.connection?.channel)?.close();
  }

  private async send(request: object, answer?: (answer: Answer) => void): Promise<void> {
    if (this.closed) return answer?.({ stopped: "the review was stopped" });
    this.connection ??= this.open();
    const { channel, waiting } = this.connection;
    const id = this.nextId++;
    if (answer) waiting.set(id, answer);
    (await channel).requests.write(`${JSON.stringify({ version: PROTOCOL_VERSION, id, ...request })}\n`);
  }

  private open(): NonNullable<RunnerClient["connection"]> {
    const waiting = new Map<number, (answer: Answer) => void>();
    const channel = this.connect().then((opened) => {
      opened.requests.on("error", () => {}); // `ended` tells why
      createInterface({ input: opened.replies })
        .on("error", () => {})
        .on("line", (line) => {
          const reply = parseReply(line);
          if (!reply) return;
          waiting.get(reply.id)?.(reply);
          waiting.delete(reply.id);
        });
      void opened.ended.then((reason) => {
        this.connection = undefined;
        for (const answer of waiting.values()) answer({ stopped: `the interpreter ended: ${reason}` });
      });
      return opened;
    });
    return { channel, waiting };
  }
}
