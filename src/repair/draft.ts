import type { Tree } from "../change/tree.ts";
import type { Edit } from "../finding/finding.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { applySplices } from "../source/edits.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { editsBetween } from "../source/hunks.ts";
import type { Site, Span } from "../trace/protocol.ts";
import type { Patch } from "../trace/snapshots.ts";
import type { FileSplice } from "./strategy.ts";

const GENERATED = /^\s*#.*(\b(auto-?generated|automatically generated|generated (from|by))\b|@generated|do not edit)/im;

/** Head with the edits of a repair so far. */
export class Draft {
  private readonly modules = new Map<string, Promise<PlainNode | undefined>>();

  constructor(
    private readonly head: Tree,
    readonly patch: Patch = new Map(),
  ) {}

  async text(path: string): Promise<string> {
    return this.patch.get(path) ?? (await this.head.text(path)) ?? "";
  }

  module(path: string): Promise<PlainNode | undefined> {
    const module =
      this.modules.get(path) ?? this.text(path).then((text) => (isPythonPath(path) ? parsePlain(text) : undefined));
    this.modules.set(path, module);
    return module;
  }

  async offset({ path, line }: Site, column = 0): Promise<number> {
    const lines = (await this.text(path)).split("\n", line - 1);
    return lines.reduce((sum, each) => sum + each.length + 1, column);
  }

  async range(span: Span): Promise<{ path: string; start: number; end: number }> {
    const end = await this.offset({ path: span.path, line: span.endLine }, span.endColumn);
    return { path: span.path, start: await this.offset(span, span.column), end };
  }

  async nodeAt(span: Span): Promise<PlainNode | undefined> {
    const { start, end } = await this.range(span);
    return (await this.nodesOn(span)).find((node) => node.start === start && node.end === end);
  }

  /** The nodes of the simple statements, and the headers of the compound ones, that have a part on the line. */
  async nodesOn(site: Site): Promise<PlainNode[]> {
    const [start, end] = [await this.offset(site), await this.offset({ ...site, line: site.line + 1 })];
    const search = (node: PlainNode): PlainNode[] => {
      if (node.end <= start || node.start >= end) return [];
      const holdsStatements =
        /^(module|block|decorated_definition)$/.test(node.type) || node.children.some(({ type }) => type === "block");
      return holdsStatements ? node.children.flatMap(search) : node.descendants();
    };
    const module = await this.module(site.path);
    return module ? search(module) : [];
  }

  /** Nothing if the result would not parse, or a file is not the project's to edit. */
  async with(splices: readonly FileSplice[]): Promise<Draft | undefined> {
    const texts = new Map<string, string>();
    for (const path of new Set(splices.map((splice) => splice.path))) {
      texts.set(
        path,
        applySplices(
          await this.text(path),
          splices.filter((splice) => splice.path === path),
        ),
      );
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
