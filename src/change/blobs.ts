import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { UserError } from "../support/errors.ts";
import type { Repository } from "./repository.ts";

interface Request {
  id: string;
  resolve(bytes: Buffer | undefined): void;
  reject(error: Error): void;
}

const IDLE_MILLISECONDS = 1000;
const NEWLINE = 0x0a;

/** Reads blobs through one `git cat-file --batch`, which ends soon after the last read, so nothing needs closing. */
export class BlobReader {
  private process?: ChildProcessByStdio<Writable, Readable, null>;
  private waiting: Request[] = [];
  private answered = 0;
  private chunks: Buffer[] = [];
  private buffered = 0;
  private needed = 1;
  private idle?: NodeJS.Timeout;

  constructor(private readonly repository: Repository) {}

  read(id: string): Promise<Buffer | undefined> {
    clearTimeout(this.idle);
    this.process ??= this.start();
    this.holdNode("ref");
    this.process.stdin.write(`${id}\n`);
    return new Promise((resolve, reject) => this.waiting.push({ id, resolve, reject }));
  }

  private start(): ChildProcessByStdio<Writable, Readable, null> {
    const { root, environment } = this.repository;
    const git = spawn("git", ["cat-file", "--batch"], {
      cwd: root,
      env: environment,
      stdio: ["pipe", "pipe", "ignore"],
    });
    const fail = (): void => {
      if (this.process !== git) return;
      for (const { id, reject } of this.waiting.slice(this.answered)) {
        reject(new UserError(`git could not read object ${id}; \`git fsck\` may say why`));
      }
      this.stop();
    };
    git.on("error", fail).on("close", fail);
    git.stdin.on("error", fail);
    git.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    return git;
  }

  /** An idle reader must not keep the command from exiting. */
  private holdNode(verb: "ref" | "unref"): void {
    this.process?.[verb]();
    (this.process?.stdout as Socket | undefined)?.[verb]();
  }

  private stop(): void {
    this.process?.stdin.end();
    Object.assign(this, { process: undefined, waiting: [], answered: 0, chunks: [], buffered: 0, needed: 1 });
  }

  /** An answer is "ID TYPE SIZE\nCONTENT\n" or "ID missing\n". */
  private receive(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.buffered < this.needed) return;
    let rest = Buffer.concat(this.chunks);
    this.needed = 1;
    for (let start = rest.indexOf(NEWLINE) + 1; start > 0; start = rest.indexOf(NEWLINE) + 1) {
      const size = rest.toString("latin1", 0, start - 1).split(" ")[2];
      const end = size === undefined ? start : start + Number(size) + 1;
      if (rest.length < end) {
        this.needed = end;
        break;
      }
      this.waiting[this.answered++]?.resolve(size === undefined ? undefined : rest.subarray(start, end - 1));
      rest = rest.subarray(end);
    }
    this.chunks = [rest];
    this.buffered = rest.length;
    if (this.answered < this.waiting.length) return;
    this.idle = setTimeout(() => this.stop(), IDLE_MILLISECONDS).unref();
    this.holdNode("unref");
  }
}
