/** What a reader needs beside the changed lines: what they use, what uses them, and what the project says of them. */
import MiniSearch from "minisearch";
import type { Change } from "../change/change.ts";
import { between, Excerpts, linesIn } from "../llm/excerpts.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { isModelConfig, linesOf, nearestFirst } from "../select/affected.ts";
import { bare, type Definition, referencesIn, SCRIPT } from "../select/outline.ts";
import { ProjectIndex } from "../select/project-index.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { splitLines } from "../source/hunks.ts";
import type { Piece } from "./parts.ts";

const MOST_FILES = 30;
const LARGEST_TEXT = 300_000;
const PASSAGE_LINES = 24;
/** Shares of the room that the changed functions leave. */
const SHARES = { passages: 0.2, users: 0.35 };
const LARGEST_NEIGHBOUR = 2500;

interface Passage {
  id: number;
  path: string;
  first: number;
  text: string;
}

const methodsOf = (node: PlainNode): PlainNode[] =>
  bare(node).is("class_definition")
    ? (bare(node).child("body")?.children ?? []).filter((each) => bare(each).is("function_definition"))
    : [];
const nameOf = (node: PlainNode): string => bare(node).child("name")?.text ?? "";
const headerOf = (node: PlainNode): number[] =>
  between(node.line, Math.max(node.line, (bare(node).child("body")?.line ?? 0) - 1));

/** Ways to show a definition, the fullest first: whole, its constructor and the `wanted` methods, or signatures. */
function viewsOf(node: PlainNode, wanted: (method: PlainNode) => boolean = () => false): number[][] {
  const methods = methodsOf(node);
  const top = methods[0] ? between(node.line, methods[0].line - 1) : headerOf(node);
  const view = (lead: number[], isWhole: typeof wanted): number[] => [
    ...lead,
    ...methods.flatMap((each) => (isWhole(each) ? linesIn(each) : headerOf(each))),
  ];
  const sets = (each: PlainNode): boolean => /^(__init__|__post_init__|setup|build)$/.test(nameOf(each));
  return [
    linesIn(node),
    view(top, (each) => sets(each) || wanted(each)),
    view(headerOf(node), wanted),
    view(headerOf(node), () => false),
  ];
}

export class Context {
  readonly index: ProjectIndex;

  constructor(
    private readonly change: Change,
    private readonly mayShow: (path: string) => boolean,
  ) {
    this.index = new ProjectIndex(change.head);
  }

  /** The pieces whole, and as much around them as fits in `room` characters. */
  async excerpts(pieces: readonly Piece[], room: number): Promise<Excerpts> {
    const size = pieces.reduce((sum, piece) => sum + piece.size, 0);
    const excerpts = new Excerpts(this.change, Infinity, this.mayShow);
    for (const { path, lines } of pieces) await excerpts.add(path, [lines]);
    const left = Math.max(0, room - size);
    const within = async (share: number, add: () => Promise<void>): Promise<void> => {
      const held = Math.max(0, excerpts.room - share * left);
      excerpts.room -= held;
      await add();
      excerpts.room += held;
    };
    excerpts.room = left;
    const changed = await this.definitionsIn(pieces);
    const names = this.namesIn(changed);
    for (const path of excerpts.paths) await excerpts.addImports(path);
    await within(0.3, () => this.addEach(excerpts, changed, 1));
    await within(SHARES.users, () => this.addUsers(excerpts, changed, names));
    await within(SHARES.passages, () => this.addPassages(excerpts, names));
    await this.addEach(excerpts, await this.usedBy(changed), 0, LARGEST_NEIGHBOUR);
    await this.addEach(excerpts, changed, 0);
    return excerpts;
  }

  private async addEach(excerpts: Excerpts, definitions: readonly Definition[], firstView: number, most?: number) {
    for (const { path, nodes } of definitions)
      for (const node of nodes) await excerpts.add(path, viewsOf(node).slice(firstView), most);
  }

  private changedLinesOf(path: string): Set<number> {
    return new Set(linesOf(this.change.files.find((file) => file.path === path)?.hunks ?? []));
  }

  private async definitionsIn(pieces: readonly Piece[]): Promise<Definition[]> {
    const found = new Set<Definition>();
    for (const { path, lines } of pieces.filter(({ path }) => path.endsWith(".py"))) {
      const changed = this.changedLinesOf(path);
      const own = new Set(lines.filter((line) => changed.has(line)));
      for (const definition of (await this.index.outline(path)).definitions)
        if (definition.nodes.some((node) => linesIn(node).some((line) => own.has(line)))) found.add(definition);
    }
    return [...found];
  }

  /** Those of the changed definitions, and of their changed methods that are called by name. */
  private namesIn(changed: readonly Definition[]): string[] {
    const methods = changed.flatMap(({ path, nodes }) => {
      const lines = this.changedLinesOf(path);
      return nodes.flatMap(methodsOf).filter((method) => linesIn(method).some((line) => lines.has(line)));
    });
    const names = [...changed.map(({ name }) => name), ...methods.map(nameOf)];
    return [...new Set(names)].filter(
      (name) => name !== SCRIPT && name.length > 2 && !/^(__\w+__|forward|call)$/.test(name),
    );
  }

  private async usedBy(changed: readonly Definition[]): Promise<Definition[]> {
    const used = new Set<Definition>();
    for (const { path, nodes } of changed) {
      for (const reference of referencesIn(nodes)) {
        const definition = await this.index.lookUp(path, reference);
        if (definition && definition.name !== SCRIPT && !changed.includes(definition)) used.add(definition);
      }
    }
    return [...used];
  }

  /** Subclasses first, and then callers, the nearest first. */
  private async addUsers(excerpts: Excerpts, changed: readonly Definition[], names: readonly string[]): Promise<void> {
    const anchors = [...new Set(changed.map(({ path }) => path))];
    const files = nearestFirst(await this.change.head.mentioning(names), anchors).filter((path) =>
      path.endsWith(".py"),
    );
    const users: { path: string; node: PlainNode; isSubclass: boolean }[] = [];
    const mentions = (node: PlainNode): boolean => node.find("identifier").some(({ text }) => names.includes(text));
    for (const path of [...new Set([...anchors, ...files.filter((each) => !isTestFile(each))])].slice(0, MOST_FILES)) {
      for (const definition of (await this.index.outline(path)).definitions) {
        if (changed.includes(definition) || definition.kind === "value") continue;
        for (const node of definition.nodes.filter(mentions)) {
          const used = await Promise.all(referencesIn([node]).map((each) => this.index.lookUp(path, each)));
          const bases = bare(node).child("superclasses");
          const callsMethod = node
            .find("attribute")
            .some((each) => names.includes(each.child("attribute")?.text ?? ""));
          if (callsMethod || used.some((each) => each && changed.includes(each)))
            users.push({ path, node, isSubclass: !!bases && mentions(bases) });
        }
      }
    }
    for (const { path, node, isSubclass } of users.sort((a, b) => Number(b.isSubclass) - Number(a.isSubclass))) {
      const near = node
        .find("identifier")
        .flatMap(({ text, line }) => (names.includes(text) ? between(line - 2, line + 3) : []));
      const views = bare(node).is("class_definition") ? viewsOf(node, mentions).slice(0, -1) : [linesIn(node)];
      await excerpts.add(path, [...views, [...headerOf(node), ...near]], LARGEST_NEIGHBOUR * (isSubclass ? 1.5 : 1));
    }
  }

  /** What the change wrote in docs and tests, which tells its intent; then the passages most like it. */
  private async addPassages(excerpts: Excerpts, names: readonly string[]): Promise<void> {
    const { head, files } = this.change;
    const isText = (path: string): boolean => /\.(md|rst)$/i.test(path) || isTestFile(path) || isModelConfig(path);
    for (const { path, hunks } of files.filter(({ path }) => isText(path)))
      for (const hunk of hunks) await excerpts.add(path, [linesOf([hunk])], LARGEST_NEIGHBOUR);
    const tests = (await head.mentioning(names)).filter(isTestFile);
    const others = head.paths.filter(
      (path) => isText(path) && !isTestFile(path) && (head.size(path) ?? 0) < LARGEST_TEXT,
    );
    const passages: Passage[] = [];
    for (const path of [tests, others].flatMap((paths) => nearestFirst(paths, excerpts.paths).slice(0, MOST_FILES))) {
      const lines = splitLines((await head.text(path)) ?? "");
      for (let first = 1; first <= lines.length; first += PASSAGE_LINES / 2)
        passages.push({
          id: passages.length,
          path,
          first,
          text: lines.slice(first - 1, first - 1 + PASSAGE_LINES).join("\n"),
        });
    }
    const search = new MiniSearch<Passage>({ fields: ["text"], tokenize: (text) => text.match(/\w+/g) ?? [] });
    search.addAll(passages);
    for (const { id } of search.search(names.join(" ")).slice(0, 4)) {
      const { path, first } = passages[id] as Passage;
      await excerpts.add(path, [between(first, first + PASSAGE_LINES - 1)], LARGEST_NEIGHBOUR);
    }
  }
}
