import QuickLRU from "quick-lru";
import type { Tree } from "../change/tree.ts";
import { parsePlain } from "../python/plain-tree.ts";
import { fileOf, type SourceFile } from "../python/source-file.ts";

const FILES_KEPT = 150;
const LONGEST_IMPORT_CHAIN = 8;

/** A tree's Python files, parsed when they are first needed. */
export class Project {
  private readonly parsed = new QuickLRU<string, SourceFile | undefined>({ maxSize: FILES_KEPT });
  private readonly searches = new Map<string, Promise<boolean>>();

  constructor(
    readonly tree: Tree,
    /** The project that this one is, but for some files' texts. */
    private readonly patched?: { original: Project; texts: ReadonlyMap<string, string> },
  ) {}

  over(texts: ReadonlyMap<string, string>): Project {
    return new Project(this.tree, { original: this, texts });
  }

  async file(path: string): Promise<SourceFile | undefined> {
    if (this.patched && !this.patched.texts.has(path)) return this.patched.original.file(path);
    if (!this.parsed.has(path)) {
      const text = this.patched?.texts.get(path) ?? (await this.tree.text(path));
      const similar = await this.patched?.original.file(path);
      const root = text === undefined ? undefined : await parsePlain(path, text, similar?.root);
      this.parsed.set(path, root && fileOf(root));
    }
    return this.parsed.get(path);
  }

  /** Runs work that may ask for other files, again with those loaded, until it asks for no new one. */
  async withFiles<T>(
    start: SourceFile,
    work: (open: (path: string) => SourceFile | undefined) => T | Promise<T>,
  ): Promise<T> {
    const held = new Map<string, SourceFile | undefined>([[start.path, start]]);
    for (let round = 0; ; round++) {
      const wanted = new Set<string>();
      const result = await work((path) => {
        if (!held.has(path) && this.parsed.has(path)) held.set(path, this.parsed.get(path));
        if (!held.has(path)) wanted.add(path);
        return held.get(path);
      });
      if (wanted.size === 0 || round === LONGEST_IMPORT_CHAIN) return result;
      await Promise.all([...wanted].map(async (path) => held.set(path, await this.file(path))));
    }
  }

  /** Whether some Python file that holds one of the strings matches the pattern. */
  anyMatches(strings: string[], pattern: RegExp): Promise<boolean> {
    if (this.patched) return this.patched.original.anyMatches(strings, pattern);
    const search = async (): Promise<boolean> => {
      for (const path of await this.tree.mentioning(strings)) {
        if (pattern.test((await this.tree.text(path)) ?? "")) return true;
      }
      return false;
    };
    const found = this.searches.get(pattern.source) ?? search();
    this.searches.set(pattern.source, found);
    return found;
  }
}
