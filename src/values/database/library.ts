import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compareVersions } from "../../environment/pins-version.ts";
import { cacheFolder, packageRoot } from "../../support/locations.ts";
import { type Entry, FORMAT_VERSION, type StoredIndex, type StoredScope } from "./facts.ts";
import { type Scope, Shard } from "./shard.ts";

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
  private readonly shards = new Map<number, Shard>();
  private readonly scopes = new Map<string, Scope | undefined>();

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

  shard(number: number): Shard {
    let shard = this.shards.get(number);
    if (!shard) {
      try {
        shard = new Shard(readFileSync(join(this.folder, `${number}.json.gz`)));
      } catch (error) {
        if (!this.folder.startsWith(syncedFolder())) throw error;
      }
      shard ??= new Shard();
      this.shards.set(number, shard);
    }
    return shard;
  }

  scope(name: string): Scope | undefined {
    if (!this.scopes.has(name)) {
      const number = this.index.shards.findLastIndex((first) => first <= name);
      this.scopes.set(name, number < 0 ? undefined : this.shard(number).scope(name));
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
    const variants = home?.store.scope(scope)?.variants(member);
    return home && variants?.find(([releases]) => releases & home.bit)?.[1];
  }

  members(release: string, scope: string): string[] {
    const home = this.homes.get(release);
    const stored = Object.entries(home?.store.scope(scope)?.all() ?? {});
    const present = stored.filter(([, variants]) => variants.some(([releases]) => releases & (home?.bit ?? 0)));
    return present.map(([member]) => member).filter((member) => /^[A-Za-z]/.test(member));
  }

  /** Every scope of every release. This loads all shards. */
  *scopes(): Generator<[string, StoredScope]> {
    for (const store of this.stores) {
      for (const number of store.index.shards.keys()) yield* Object.entries(store.shard(number).all());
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
