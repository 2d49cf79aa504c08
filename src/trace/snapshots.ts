import { linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Tree } from "../change/tree.ts";
import { isConfigPath, isInstalledPath, isNotebookPath, isPythonPath } from "../source/file-kinds.ts";
import { LIMITS } from "../support/limits.ts";

/** New texts for some files of head. */
export type Patch = ReadonlyMap<string, string>;

/** Models read vocabularies and small tables; what is bigger is a data set, which they must do without. */
const LARGEST_DATA_FILE = 2 << 20;
const MOST_DATA = 32 << 20;
const MOST_DATA_FILES = 500;
const NEVER_READ = /\.(md|rst|html|css|[jt]sx?|svg|gif|pdf|mp4|pyc)$|(^|\/)\.(\.|git|github)\//;

function filesFor(tree: Tree): string[] {
  const size = (path: string): number => tree.size(path) ?? 0;
  const wanted = tree.paths.filter((path) => !NEVER_READ.test(path) && !isInstalledPath(path));
  const isSource = (path: string): boolean => isPythonPath(path) || isConfigPath(path);
  const source = wanted.filter((path) => isSource(path) && (size(path) <= LIMITS.sourceBytes || isNotebookPath(path)));
  const data = wanted.filter((path) => !isSource(path) && size(path) <= LARGEST_DATA_FILE);
  let total = 0;
  const depth = (path: string): number => path.split("/").length;
  const fits = (path: string): boolean => {
    total += size(path);
    return total <= MOST_DATA;
  };
  return [
    ...source,
    ...data
      .sort((a, b) => depth(a) - depth(b))
      .slice(0, MOST_DATA_FILES)
      .filter(fits),
  ];
}

/** Text is written as UTF-8 with LF, whatever the file declared: the runner's positions must be those of `Tree.text`. */
function asWritten(text: string): string {
  return text.replace(/^((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+/, "$1utf-8");
}

/** Copies of base and head on disk, and of head with patches. Files that are the same are links to one copy. */
export class Snapshots {
  private readonly written = new Map<string, Promise<string[]>>();
  private readonly folders = new Set<string>();
  private readonly idle: string[] = [];
  private copies = 0;

  constructor(
    private readonly folder: string,
    private readonly trees: { base: Tree; head: Tree },
  ) {}

  async rootOf(side: "base" | "head"): Promise<string> {
    await this.filesOf(side);
    return join(this.folder, side);
  }

  /** Lends a copy of head that has the patch. */
  async patched<T>(patch: Patch, use: (root: string) => Promise<T>): Promise<T> {
    const files = await this.filesOf("head");
    const head = join(this.folder, "head");
    const reused = this.idle.pop();
    const root = reused ?? join(this.folder, `patched-${this.copies++}`);
    if (!reused) for (const path of files) linkSync(join(head, path), this.prepare(root, path));
    for (const [path, text] of patch) {
      rmSync(join(root, path), { force: true });
      writeFileSync(this.prepare(root, path), asWritten(text));
    }
    const result = await use(root);
    for (const path of patch.keys()) {
      rmSync(join(root, path), { force: true });
      if (files.includes(path)) linkSync(join(head, path), join(root, path));
    }
    this.idle.push(root);
    return result;
  }

  private filesOf(side: "base" | "head"): Promise<string[]> {
    const files = this.written.get(side) ?? this.write(side);
    this.written.set(side, files);
    return files;
  }

  private async write(side: "base" | "head"): Promise<string[]> {
    const tree = this.trees[side];
    const root = join(this.folder, side);
    mkdirSync(root, { recursive: true });
    const written = await Promise.all(
      filesFor(tree).map(async (path) => {
        const content = isPythonPath(path) || isConfigPath(path) ? await tree.text(path) : await tree.bytes(path);
        if (content === undefined) return [];
        writeFileSync(this.prepare(root, path), typeof content === "string" ? asWritten(content) : content);
        return [path];
      }),
    );
    return written.flat();
  }

  private prepare(root: string, path: string): string {
    const file = join(root, path);
    if (!this.folders.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
    this.folders.add(dirname(file));
    return file;
  }
}
