import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, sep } from "node:path";
import { cacheFolder } from "../support/locations.ts";
import { packageVersion } from "../support/version.ts";
import { digestOf } from "./stamps.ts";
import { TreeCopy } from "./tree-copy.ts";

const FORMAT_VERSION = 2;
const COPIES_OF_A_REPOSITORY = 4;
const MOST_COPIES = 12;
const LARGEST_COPY = 256 << 20;
const IN_USE = "in-use-";
const ABANDONED_MILLISECONDS = 24 * 60 * 60 * 1000;

/**
 * Keeps a large repository's snapshots between reviews. A copy is taken and given back by renaming it, so no two
 * reviews ever hold the same one. Whatever goes wrong here only means that files are written anew.
 */
export class Shelf {
  /** This review's copies must be in here, on the shelf's file system. */
  readonly folder: string;
  private readonly names: string[];

  private constructor(
    private readonly home: string,
    workTree: string,
  ) {
    const repository = digestOf([FORMAT_VERSION, packageVersion(), workTree]).slice(0, 16);
    this.names = Array.from({ length: COPIES_OF_A_REPOSITORY }, (_, index) => join(home, `${repository}-${index}`));
    this.folder = mkdtempSync(join(home, IN_USE));
  }

  static open(workTree: string): Shelf | undefined {
    return attempt(() => {
      mkdirSync(join(cacheFolder(), "snapshots"), { recursive: true, mode: 0o700 });
      const home = realpathSync(join(cacheFolder(), "snapshots"));
      // The runner takes whatever lies in the work tree for an editable install.
      return home.startsWith(realpathSync(workTree) + sep) ? undefined : new Shelf(home, workTree);
    });
  }

  /** Moves a kept copy into `place`, with its files in `place/tree`. */
  take(place: string): TreeCopy | undefined {
    for (const name of this.names) {
      const copy = attempt(() => {
        renameSync(name, place);
        const kept = new TreeCopy(join(place, "tree"), new Map(JSON.parse(readFileSync(join(place, "files"), "utf8"))));
        return kept.audit() ? kept : undefined;
      });
      if (copy) return copy;
      rmSync(place, { recursive: true, force: true });
    }
    return undefined;
  }

  keep({ root, manifest }: TreeCopy): void {
    const bytes = [...manifest.values()].reduce((sum, [, stamp]) => sum + Number.parseInt(stamp, 10), 0);
    if (bytes > LARGEST_COPY) return;
    const place = join(root, "..");
    attempt(() => {
      writeFileSync(join(place, "files"), JSON.stringify([...manifest]));
      // Renaming fails where a copy is kept already.
      if (this.names.some((name) => attempt(() => renameSync(place, name) ?? true))) this.prune();
    });
  }

  private prune(): void {
    const entries = readdirSync(this.home)
      .map((name) => ({ name, age: Date.now() - statSync(join(this.home, name)).ctimeMs }))
      .sort((a, b) => a.age - b.age);
    const surplus = entries.filter(({ name }) => !name.startsWith(IN_USE)).slice(MOST_COPIES);
    const abandoned = entries.filter(({ name, age }) => name.startsWith(IN_USE) && age > ABANDONED_MILLISECONDS);
    // Moved out of reach first, or another review could take one while it is being emptied.
    for (const { name } of [...surplus, ...abandoned]) renameSync(join(this.home, name), join(this.folder, name));
  }
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
