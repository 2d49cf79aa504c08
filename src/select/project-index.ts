import type { Tree } from "../change/tree.ts";
import { resolveModule } from "../python/module-paths.ts";
import { importedName, joinedName } from "../python/names.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { LIMITS } from "../support/limits.ts";
import { mustPause, pause } from "../support/turns.ts";
import { type Definition, definedIn, type Outline, outlineOf, type Reference } from "./outline.ts";

const DEEPEST_REEXPORT = 5;
const CONFTEST = "conftest.py";

/** Reads a tree's Python files as they are needed, so that the size of the repository does not matter. */
export class ProjectIndex {
  private readonly outlines = new Map<string, Promise<Outline>>();

  constructor(readonly tree: Tree) {}

  /** Every loop of the selection comes by here, so this is where they pause. */
  async outline(path: string): Promise<Outline> {
    if (mustPause()) await pause();
    const readable = (this.tree.size(path) ?? 0) <= LIMITS.sourceBytes || path.endsWith(".ipynb");
    const outline =
      this.outlines.get(path) ??
      (readable ? this.tree.text(path) : Promise.resolve("")).then((text) => outlineOf(path, text ?? ""));
    this.outlines.set(path, outline);
    return outline;
  }

  /** The project's files that a file's imports name: the submodule if it is one, else the module. */
  async importedBy(path: string): Promise<string[]> {
    const file = (module = ""): string | undefined => resolveModule(this.tree, path, module);
    const { imports } = await this.outline(path);
    const named = imports.flatMap((each) => file(each.loads ?? importedName(each)) ?? file(each.module) ?? []);
    return [...new Set([...named, ...this.conftestsOf(path)])];
  }

  /** The files whose fixtures pytest offers to one, nearest first. */
  private conftestsOf(path: string): string[] {
    const folders = isTestFile(path) || path.endsWith(CONFTEST) ? path.split("/").slice(0, -1) : undefined;
    const above = folders ? [...folders, ""].map((_, depth) => [...folders.slice(0, depth), CONFTEST].join("/")) : [];
    return above.filter((each) => each !== path && this.tree.has(each)).reverse();
  }

  /** The definition of the project's that a reference in a file stands for, through any re-exports. */
  async lookUp(
    path: string,
    { name, isImported }: Reference,
    depth = DEEPEST_REEXPORT,
  ): Promise<Definition | undefined> {
    if (!isImported) {
      let found: Definition | undefined;
      for (const file of [path, ...this.conftestsOf(path)]) found ??= definedIn(await this.outline(file), name);
      return found;
    }
    const parts = name.replace(/^\.+/, "").split(".");
    const dots = name.slice(0, name.length - parts.join(".").length);
    for (let count = parts.length - 1; count >= (dots ? 0 : 1) && depth > 0; count--) {
      const file = resolveModule(this.tree, path, dots + parts.slice(0, count).join("."));
      const found = file && (await this.member(file, parts.slice(count), depth - 1));
      if (found) return found;
    }
    return undefined;
  }

  private async member(path: string, [name = "", ...rest]: string[], depth: number): Promise<Definition | undefined> {
    const text = (await this.tree.text(path)) ?? "";
    // Spares parsing a file that cannot hold the name.
    if (!this.outlines.has(path) && !text.includes(name) && !text.includes("import *")) return undefined;
    const outline = await this.outline(path);
    let found = definedIn(outline, name);
    for (const binding of outline.imports.filter((each) => each.name === name || each.name === "*")) {
      const dotted = binding.name === "*" ? joinedName(binding.module ?? "", name) : importedName(binding);
      found ??= await this.lookUp(path, { name: [dotted, ...rest].join("."), isImported: true }, depth);
    }
    return found;
  }

  /** The files that a file imports, directly or not, nearest first and itself among them. */
  async *closureOf(path: string, most: number): AsyncGenerator<string> {
    const found = new Set([path]);
    for (const next of found) {
      yield next;
      if (found.size < most) for (const imported of await this.importedBy(next)) found.add(imported);
    }
  }
}
