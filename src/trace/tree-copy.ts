import { linkSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Files by path. Equal ids mean equal content. */
export type Listing = ReadonlyMap<string, { id: string; read(): Promise<Buffer | string | undefined> }>;

/** By path: a file's id, and how it looked on disk once written. */
export type Manifest = Map<string, [id: string, stamp: string]>;

function stampOf(file: string): string {
  const { size, mtimeMs } = lstatSync(file);
  return `${size} ${mtimeMs}`;
}

/** A folder that can be turned from one tree into another, at the cost of the files that differ. */
export class TreeCopy {
  constructor(
    readonly root: string,
    readonly manifest: Manifest = new Map(),
  ) {
    mkdirSync(root, { recursive: true });
  }

  /** Drops whatever is not as the manifest says, for a folder that was out of our sight. */
  audit(): void {
    const intact = new Set<string>();
    const visit = (folder: string): void => {
      for (const entry of readdirSync(join(this.root, folder), { withFileTypes: true })) {
        const [path, found] = [folder + entry.name, intact.size];
        const file = `${this.root}/${path}`;
        if (entry.isDirectory()) visit(`${path}/`);
        else if (entry.isFile() && this.manifest.get(path)?.[1] === stampOf(file)) intact.add(path);
        if (intact.size === found) rmSync(file, { recursive: true });
      }
    };
    visit("");
    for (const path of this.manifest.keys()) if (!intact.has(path)) this.manifest.delete(path);
  }

  /** Files that one of the other copies has are linked. None is ever written in place, so links are safe. */
  async become(listing: Listing, others: readonly TreeCopy[]): Promise<void> {
    for (const [path, [id]] of this.manifest) if (listing.get(path)?.id !== id) this.remove(path);
    const folders = new Set<string>();
    const add = (path: string, id: string, make: (file: string) => void): void => {
      const file = join(this.root, path);
      if (!folders.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
      folders.add(dirname(file));
      try {
        make(file);
        this.manifest.set(path, [id, stampOf(file)]);
      } catch (error) {
        // Names that differ only in case are one file on some systems; others have no links.
        if ((error as NodeJS.ErrnoException).code !== "EEXIST" && (error as NodeJS.ErrnoException).syscall !== "link")
          throw error;
      }
    };
    const missing = [...listing].filter(([path]) => !this.manifest.has(path));
    await Promise.all(
      missing.map(async ([path, { id, read }]) => {
        const source = others.find(({ manifest }) => manifest.get(path)?.[0] === id);
        if (source) add(path, id, (file) => linkSync(join(source.root, path), file));
        const content = this.manifest.has(path) ? undefined : await read();
        if (content !== undefined) add(path, id, (file) => writeFileSync(file, content, { flag: "wx" }));
      }),
    );
  }

  /** An empty folder goes too, or Python would import it as a package. */
  private remove(path: string): void {
    this.manifest.delete(path);
    rmSync(join(this.root, path), { force: true });
    try {
      for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) rmdirSync(join(this.root, folder));
    } catch {
      // It holds other files.
    }
  }
}
