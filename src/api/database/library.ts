import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { compareVersions } from "../../environment/pins-version.ts";
import { cacheFolder, packageRoot } from "../../support/locations.ts";
import { type Entry, FORMAT_VERSION, type StoredIndex, type StoredScope } from "./facts.ts";

export function syncedFolder(): string {
  return join(cacheFolder(), `apidb-${FORMAT_VERSION}`);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** One folder of shards. */
class Store {
  private readonly shards = new Map<number, Record<string, StoredScope>>();

  private readonly scopes = new Map<string, StoredScope | undefined>();

  private constructor(
    private readonly folder: string,
    readonly index: StoredIndex,
  ) {}

  /** A damaged cache counts as none. */
  static open(folder: string): Store[] {
    try {
      const index: StoredIndex = JSON.parse(readFileSync(join(folder, "index.json"), "utf8"));
      return index.version === FORMAT_VERSION && index.releases.length > 0 ? [new Store(folder, index)] : [];
    } catch {
      return [];
    }
  }

  shard(number: number): Record<string, StoredScope> {
    let shard = this.shards.get(number);
    if (!shard) {
      try {
        shard = JSON.parse(gunzipSync(readFileSync(join(this.folder, `${number}.json.gz`))).toString());
      } catch (error) {
        if (!this.folder.startsWith(syncedFolder())) throw error;
      }
      shard ??= {};
      this.shards.set(number, shard);
    }
    return shard;
  }

  scope(name: string): StoredScope | undefined {
    if (!this.scopes.has(name)) {
      const number = this.index.shards.findLastIndex((first) => first <= name);
      const shard = number < 0 ? {} : this.shard(number);
      this.scopes.set(name, Object.hasOwn(shard, name) ? shard[name] : undefined);
    }
    return this.scopes.get(name);
  }
}

/** Everything known about one library: what ships in apidb/data, and what `apidb sync` added. */
export class Library {
  /** Oldest first. */
  readonly releases: string[];
  private readonly homes = new Map<string, { store: Store; bit: number }>();

  constructor(
    readonly name: string,
    private readonly stores: Store[],
  ) {
    for (const store of stores) {
      for (const [place, release] of store.index.releases.entries())
        this.homes.set(release, { store, bit: 1 << place });
    }
    this.releases = [...this.homes.keys()].sort(compareVersions);
  }

  entry(release: string, scope: string, member: string): Entry | undefined {
    const home = this.homes.get(release);
    const stored = home?.store.scope(scope);
    if (!home || !stored || !Object.hasOwn(stored, member)) return undefined;
    return stored[member]?.find(([releases]) => releases & home.bit)?.[1];
  }

  members(release: string, scope: string): string[] {
    const home = this.homes.get(release);
    const stored = Object.entries(home?.store.scope(scope) ?? {});
    const present = stored.filter(([, variants]) => variants.some(([releases]) => releases & (home?.bit ?? 0)));
    return present.map(([member]) => member).filter((member) => /^[A-Za-z]/.test(member));
  }

  /** Every scope of every release. This loads all shards. */
  *scopes(): Generator<[string, StoredScope]> {
    for (const store of this.stores) {
      for (const number of store.index.shards.keys()) yield* Object.entries(store.shard(number));
    }
  }
}

export class Database {
  private readonly packaged = join(packageRoot, "apidb", "data");
  private readonly synced = syncedFolder();
  private readonly loaded = new Map<string, Library | undefined>();
  readonly names: readonly string[] = [...new Set([...namesIn(this.packaged), ...namesIn(this.synced)])].sort();

  library(name: string): Library | undefined {
    if (!this.loaded.has(name) && this.names.includes(name)) {
      const added = namesIn(join(this.synced, name)).map((release) => join(this.synced, name, release));
      const stores = [join(this.packaged, name), ...added].flatMap(Store.open);
      this.loaded.set(name, stores.length > 0 ? new Library(name, stores) : undefined);
    }
    return this.loaded.get(name);
  }
}

/** The library whose release decides what a dotted name is. */
export function libraryOf(name: string): string {
  return /^tensorflow\.keras\b/.test(name) ? "keras" : (name.split(".", 1)[0] ?? name);
}
