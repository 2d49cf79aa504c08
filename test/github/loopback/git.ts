import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Contents by path. `null` deletes a file, and an object gives it a mode. */
export type Contents = Record<string, string | Buffer | null | { mode: string; content: string }>;

export interface DiffFile {
  filename: string;
  previous_filename?: string;
  status: string;
  patch?: string;
}

const STATUSES: Record<string, string> = { A: "added", D: "removed", R: "renamed" };
const ENVIRONMENT = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** The bare repository behind the loopback GitHub. */
export class BareRepository {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "dgr-origin-")));
  private readonly answers = new Map<string, Buffer>();
  private commits = 0;

  constructor() {
    this.run(["init", "--quiet", "--bare", "--initial-branch=main"]);
    this.run(["config", "uploadpack.allowAnySHA1InWant", "true"]);
  }

  run(args: string[], input?: Buffer): Buffer {
    return execFileSync("git", args, { cwd: this.folder, env: ENVIRONMENT, input, stdio: "pipe", maxBuffer: 1 << 28 });
  }

  /** For questions about objects, whose answers never change. */
  read(...args: string[]): Buffer {
    const answer = this.answers.get(args.join(" ")) ?? this.run(args);
    this.answers.set(args.join(" "), answer);
    return answer;
  }

  text(commit: string, path: string): string {
    const entry = this.entries(commit).find((each) => each.path === path);
    return entry ? this.read("cat-file", "blob", entry.sha).toString() : "";
  }

  commit(ref: string, parent: string | undefined, files: Contents, message = `Change ${++this.commits}`): string {
    const data = (content: string | Buffer) => [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
    const changes = Object.entries(files).flatMap(([path, file]) => {
      if (file === null) return [`D ${JSON.stringify(path)}\n`];
      const { mode, content } =
        typeof file === "string" || Buffer.isBuffer(file) ? { mode: "100644", content: file } : file;
      return [`M ${mode} inline ${JSON.stringify(path)}\n`, ...data(content)];
    });
    const header = `commit ${ref}\nmark :1\ncommitter test <test@example.invalid> ${1_700_000_000 + this.commits} +0000\n`;
    const script = [header, ...data(message), parent ? `from ${parent}\n` : "", ...changes, "get-mark :1\n"];
    const input = Buffer.concat(script.map((part) => Buffer.from(part)));
    return this.run(["fast-import", "--quiet", "--force"], input).toString().trim();
  }

  mergeBase(a: string, b: string): string {
    return this.read("merge-base", a, b).toString().trim();
  }

  entries(tree: string, recursive = true) {
    const records = this.read("ls-tree", "-l", "-z", ...(recursive ? ["-r", "-t"] : []), tree).toString();
    return [...records.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]*)\0/g)].map(
      ([, mode = "", type = "", sha = "", size, path = ""]) => ({
        path,
        mode,
        type,
        sha,
        size: Number(size) || undefined,
      }),
    );
  }

  /** As a pull request shows it: against the merge base, with three lines of context. */
  diff(base: string, head: string): DiffFile[] {
    const sides = [this.mergeBase(base, head), head];
    const names = this.read("diff", "-M", "-z", "--name-status", ...sides).toString();
    const patches = this.read("diff", "-M", "-U3", ...sides)
      .toString()
      .split(/^diff --git .*\n/m);
    return [...names.matchAll(/(?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/g)].map(
      ([, previous_filename, letter = "R", filename = ""], index) => ({
        filename,
        previous_filename,
        status: STATUSES[letter] ?? "modified",
        patch: /^@@[\s\S]*(?=\n$)/.exec(patches[index + 1]?.replace(/^[\s\S]*?\n(?=@@)/, "") ?? "")?.[0],
      }),
    );
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
