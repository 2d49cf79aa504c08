import { type Entry, HEADER, SUBCLASS_MEMBERS } from "./facts.ts";
import { type Database, libraryOf } from "./library.ts";

export interface Member {
  entry: Entry;
  /** The scope that defines it, which for a class may be a base. */
  owner: string;
}

/** The libraries at one release each. */
export class Api {
  /** The libraries that were asked about. */
  readonly consulted = new Set<string>();

  constructor(
    readonly database: Database,
    /** Nothing for a library that is not to be judged. */
    readonly releaseOf: (library: string) => string | undefined,
  ) {}

  at(library: string, release: string): Api {
    return new Api(this.database, (name) => (name === library ? release : this.releaseOf(name)));
  }

  own(scope: string, member: string): Entry | undefined {
    const name = libraryOf(scope);
    const library = this.database.library(name);
    const release = library && this.releaseOf(name);
    if (!release) return undefined;
    this.consulted.add(name);
    return library.entry(release, scope, member);
  }

  header(scope: string): Entry | undefined {
    return this.own(scope, HEADER);
  }

  /** The scope and its bases. */
  lineage(scope: string): string[] {
    return [scope, ...(this.header(scope)?.bases ?? [])];
  }

  /** "absent" only where every scope that could define it was read. */
  member(scope: string, name: string): Member | "absent" | undefined {
    for (const owner of this.lineage(scope)) {
      if (!this.header(owner)) return undefined;
      const entry = this.own(owner, name);
      if (entry) return { entry, owner };
    }
    return "absent";
  }

  entry(scope: string, name: string): Entry | undefined {
    const member = this.member(scope, name);
    return typeof member === "object" ? member.entry : undefined;
  }

  members(scope: string): string[] {
    const names = this.lineage(scope).flatMap((owner) => {
      const release = this.releaseOf(libraryOf(owner));
      return (release && this.database.library(libraryOf(owner))?.members(release, owner)) || [];
    });
    return [...new Set(names)];
  }

  isDefinedBySubclass(scope: string, name: string): boolean {
    return this.own(scope, SUBCLASS_MEMBERS)?.names?.includes(name) ?? false;
  }

  /** Follows a dotted name from its library's root. */
  resolve(dotted: string): Entry | undefined {
    const [root = "", ...rest] = dotted.split(".");
    let entry: Entry | undefined = this.header(root) && { kind: "module", to: root };
    for (const name of rest) entry = entry?.to ? this.entry(entry.to, name) : undefined;
    return entry;
  }

  /** The releases of a library for which something holds, on each side of the present one, nearest first. */
  history(library: string, holds: (api: Api) => boolean): History {
    const releases = this.database.library(library)?.releases ?? [];
    const present = releases.indexOf(this.releaseOf(library) ?? "");
    const matching = (part: string[]): string[] => part.filter((release) => holds(this.at(library, release)));
    return { before: matching(releases.slice(0, present)).reverse(), after: matching(releases.slice(present + 1)) };
  }
}

export interface History {
  before: string[];
  after: string[];
}
