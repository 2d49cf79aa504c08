/** A syntax tree takes some fifty times the memory of its text. */
const MOST_CHARACTERS = 2_000_000;
const FEWEST_KEPT = 8;

/** Keeps what was last parsed, by the size of its text, so that a change of many small files is parsed only once. */
export class RecentTrees<T> {
  /** The least recently used comes first. */
  private readonly entries = new Map<string, { path: string; tree: Promise<T> }>();
  private readonly latest = new Map<string, T>();
  private characters = 0;

  /** `parse` is given the last tree that was made for the path, if it is still kept. */
  async get(path: string, text: string, parse: (latest: T | undefined) => Promise<T>): Promise<T> {
    const key = `${path}\0${text}`;
    const known = this.entries.get(key);
    const entry = known ?? { path, tree: parse(this.latest.get(path)) };
    this.forget(key);
    this.entries.set(key, entry);
    this.characters += key.length;
    if (!known) this.makeRoom();
    try {
      const tree = await entry.tree;
      if (this.entries.has(key)) this.latest.set(path, tree);
      return tree;
    } catch (error) {
      if (this.entries.get(key) === entry) this.forget(key);
      // The deadline that cut it off may have been another caller's.
      if (known) return this.get(path, text, parse);
      throw error;
    }
  }

  private forget(key: string): void {
    if (this.entries.delete(key)) this.characters -= key.length;
  }

  private makeRoom(): void {
    for (const [key, { path }] of this.entries) {
      if (this.characters <= MOST_CHARACTERS || this.entries.size <= FEWEST_KEPT) break;
      this.forget(key);
      this.latest.delete(path);
    }
  }
}
