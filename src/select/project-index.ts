import type { Tree } from "../change/tree.ts";
import { resolveModule } from "../python/module-paths.ts";
import { LIMITS } from "../support/limits.ts";
import { type Definition, type Import, type Outline, outlineOf } from "./outline.ts";

const DEEPEST_REEXPORT = 5;

/** Reads a tree's Python files as they are needed, so that the size of the repository does not matter. */
export class ProjectIndex {
  private readonly outlines = new Map<string, Promise<Outline>>();

  constructor(readonly tree: Tree) {}

  outline(path: string): Promise<Outline> {
    const readable = (this.tree.size(path) ?? 0) <= LIMITS.sourceBytes || path.endsWith(".ipynb");
    const outline =
      this.outlines.get(path) ??
      (readable ? this.tree.text(path) : Promise.resolve("")).then((text) => outlineOf(path, text ?? ""));
    this.outlines.set(path, outline);
    return outline;
  }

  /** The project's file that an import names: the submodule if it is one, else the module. */
  fileOf(importer: string, { module, name }: Import): string | undefined {
    const submodule = name && resolveModule(this.tree, importer, module + (module.endsWith(".") ? "" : ".") + name);
    return submodule || resolveModule(this.tree, importer, module);
  }

  async importedBy(path: string): Promise<string[]> {
    const { imports } = await this.outline(path);
    return [...new Set(imports.flatMap((each) => this.fileOf(path, each) ?? []))];
  }

  /** What a word in a file stands for: a definition there, an imported one, or one of an imported module. */
  async lookUp(path: string, word: string, depth = DEEPEST_REEXPORT): Promise<Definition | undefined> {
    const { definitions, imports, text } = await this.outline(path);
    const own = definitions.find(({ name }) => name === word);
    if (own || depth === 0) return own;
    for (const each of imports) {
      const isNamed = each.alias === word;
      const mayHold = each.name === "*" || text.includes(`${each.alias}.${word}`);
      const file = isNamed || mayHold ? this.fileOf(path, each) : undefined;
      if (!file || file === path || (!isNamed && !(await this.mayOffer(file, word)))) continue;
      const found = await this.lookUp(file, isNamed ? (each.name ?? word) : word, depth - 1);
      if (found) return found;
    }
    return undefined;
  }

  /** Spares parsing a file that cannot hold the word. */
  private async mayOffer(path: string, word: string): Promise<boolean> {
    const text = (await this.tree.text(path)) ?? "";
    return text.includes(word) || (path.endsWith("__init__.py") && text.includes("import *"));
  }

  /** The files that a file imports, directly or not, nearest first and itself among them. */
  async closureOf(path: string, most: number): Promise<string[]> {
    const found = new Set([path]);
    for (const next of found) {
      if (found.size >= most) break;
      for (const imported of await this.importedBy(next)) found.add(imported);
    }
    return [...found].slice(0, most);
  }
}
