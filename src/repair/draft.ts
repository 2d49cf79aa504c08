import type { Tree } from "../change/tree.ts";
import type { Edit } from "../finding/finding.ts";
import type { FileSplice } from "../python/edits.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { withImports } from "../python/spelling.ts";
import { applySplices } from "../source/edits.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { editsBetween } from "../source/hunks.ts";
import type { Patch } from "../trace/snapshots.ts";

const GENERATED = /^\s*#.*(\b(auto-?generated|automatically generated|generated (from|by))\b|@generated|do not edit)/im;

/** Head with the edits of a repair so far. */
export class Draft {
  constructor(
    private readonly head: Tree,
    readonly patch: Patch = new Map(),
  ) {}

  async text(path: string): Promise<string> {
    return this.patch.get(path) ?? (await this.head.text(path)) ?? "";
  }

  async module(path: string): Promise<PlainNode | undefined> {
    return isPythonPath(path) ? parsePlain(path, await this.text(path)) : undefined;
  }

  /** Nothing if the result would not parse, or a file is not the project's to edit. */
  async with(splices: readonly FileSplice[]): Promise<Draft | undefined> {
    const texts = new Map<string, string>();
    for (const path of new Set(splices.map((splice) => splice.path))) {
      const [own, module] = [splices.filter((splice) => splice.path === path), await this.module(path)];
      texts.set(path, applySplices(await this.text(path), module ? withImports(module, own) : own));
    }
    return this.withTexts(texts);
  }

  async withTexts(texts: Patch): Promise<Draft | undefined> {
    const draft = new Draft(this.head, new Map([...this.patch, ...texts]));
    for (const [path, text] of texts) {
      const isOurs =
        this.head.has(path) && !this.head.borrowed?.has(path) && !GENERATED.test(text.split("\n", 12).join("\n"));
      if (!isOurs || (isPythonPath(path) && !(await draft.module(path)))) return undefined;
    }
    return draft;
  }

  async edits(): Promise<Edit[]> {
    const files = [...this.patch].map(async ([path, text]) =>
      editsBetween(path, (await this.head.text(path)) ?? "", text),
    );
    return (await Promise.all(files)).flat();
  }
}
