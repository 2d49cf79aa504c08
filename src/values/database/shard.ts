import { gunzipSync } from "node:zlib";
import type { StoredScope } from "./facts.ts";

type Variants = StoredScope[string];

/** A scope, of which only the members that are asked for get parsed. Each has a line of its own. */
export class Scope {
  private readonly members = new Map<string, Variants | undefined>();
  private whole?: StoredScope;

  constructor(private readonly json: string) {}

  variants(member: string): Variants | undefined {
    if (!this.members.has(member)) {
      const key = `\n ${JSON.stringify(member)}:`;
      const start = this.json.indexOf(key);
      const line = start < 0 ? undefined : this.json.slice(start + key.length, this.json.indexOf("\n", start + 1));
      this.members.set(member, line && JSON.parse(line.endsWith(",") ? line.slice(0, -1) : line));
    }
    return this.members.get(member);
  }

  all(): StoredScope {
    this.whole ??= JSON.parse(this.json) as StoredScope;
    return this.whole;
  }
}

const USUAL_BYTES = 200_000;

/** One file of the database: JSON in ASCII, in which each scope starts a line. */
export class Shard {
  private readonly json: Buffer;

  constructor(packed?: Buffer) {
    this.json = packed ? gunzipSync(packed, { chunkSize: USUAL_BYTES }) : Buffer.from("{}");
  }

  all(): Record<string, StoredScope> {
    return JSON.parse(this.json.toString());
  }

  scope(name: string): Scope | undefined {
    if (!this.json.includes("\n")) return this.scopeWithoutLines(name);
    const key = `\n${JSON.stringify(name)}:`;
    const start = this.json.indexOf(key);
    if (start < 0) return undefined;
    return new Scope(this.json.toString("latin1", start + key.length, this.json.indexOf("\n}", start) + 2));
  }

  /** A cache from an earlier `apidb sync` has the same JSON on one line. */
  private scopeWithoutLines(name: string): Scope | undefined {
    const scope = new Map(Object.entries(this.all())).get(name);
    const lines = Object.entries(scope ?? {}).map((pair) => `\n ${pair.map((part) => JSON.stringify(part)).join(":")}`);
    return scope && new Scope(`{${lines}\n}`);
  }
}
