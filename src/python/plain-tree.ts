import { firstIndex } from "../support/collections.ts";
import { mustPause, pause } from "../support/turns.ts";
import { parsePython } from "./parser.ts";
import { RecentTrees } from "./recent-trees.ts";

/** A file's text, which all of its nodes share. */
class Source {
  private lineStarts?: number[];

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  lineAt(offset: number): number {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    return firstIndex(this.lineStarts, (start) => start > offset);
  }
}

/** A named syntax node copied out of the parser: cheap to revisit, usable as a key, and freed like any object. */
export class PlainNode {
  readonly children: PlainNode[] = [];

  constructor(
    readonly type: string,
    /** Its role in its parent, such as "left" or "body". */
    readonly field: string | null,
    readonly start: number,
    readonly end: number,
    readonly parent: PlainNode | undefined,
    readonly origin: Source,
  ) {}

  get path(): string {
    return this.origin.path;
  }

  /** The whole file's text. */
  get source(): string {
    return this.origin.text;
  }

  get line(): number {
    return this.origin.lineAt(this.start);
  }

  get endLine(): number {
    return this.origin.lineAt(this.end);
  }

  is(...types: string[]): boolean {
    return types.includes(this.type);
  }

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  child(field: string): PlainNode | undefined {
    return this.children.find((child) => child.field === field);
  }

  contains(other: PlainNode): boolean {
    return this.start <= other.start && other.end <= this.end;
  }

  /** The nearest node above this one that has one of the types. */
  above(...types: string[]): PlainNode | undefined {
    let node = this.parent;
    while (node && !types.includes(node.type)) node = node.parent;
    return node;
  }

  /** This node and all below it, in source order. */
  descendants(): PlainNode[] {
    const found: PlainNode[] = [];
    const pending: PlainNode[] = [this];
    for (let node = pending.pop(); node; node = pending.pop()) {
      found.push(node);
      for (let index = node.children.length - 1; index >= 0; index--) pending.push(node.children[index] as PlainNode);
    }
    return found;
  }

  /** The descendants that have one of the types. */
  find(...types: string[]): PlainNode[] {
    return this.descendants().filter(({ type }) => types.includes(type));
  }
}

const LEFT_OUT = new Set(["comment", "line_continuation", "string_start", "string_content", "string_end"]);

const STEPS_BETWEEN_LOOKS = 256;
const LEAVES = new Set(["identifier", "integer", "float", "true", "false", "none"]);
/** Their children have no roles. */
const LISTS = new Set(["module", "argument_list", "dictionary", "list", "tuple", "expression_statement"]);

/** Every step of the cursor crosses into WebAssembly, so it does not enter nodes that hold nothing to keep. */
function mayHaveChildren({ type, source, start }: PlainNode): boolean {
  return type === "string" ? !`"'`.includes(source.charAt(start)) : !LEAVES.has(type);
}

/** Adds the statements between two offsets to the module. False if they have a syntax error. */
async function addParsed(root: PlainNode, from: number, to: number): Promise<boolean> {
  const parsed = await parsePython(root.source.slice(from, to));
  const { language } = parsed.tree;
  const keptTypes: string[] = [];
  const keptType = (id: number): string =>
    (keptTypes[id] ??=
      language.nodeTypeIsNamed(id) && !LEFT_OUT.has(language.types[id] ?? "") ? (language.types[id] ?? "") : "");
  const cursor = parsed.walk();
  try {
    if (parsed.hasError) return false;
    let parent: PlainNode | undefined = cursor.gotoFirstChild() ? root : undefined;
    for (let steps = 1; parent; steps++) {
      if (steps % STEPS_BETWEEN_LOOKS === 0 && mustPause()) await pause();
      const type = keptType(cursor.nodeTypeId);
      if (type) {
        const [start, end] = [from + cursor.startIndex, from + cursor.endIndex];
        const field: string | null = LISTS.has(parent.type) ? null : cursor.currentFieldName;
        const node: PlainNode = new PlainNode(type, field, start, end, parent, root.origin);
        parent.children.push(node);
        if (mayHaveChildren(node) && cursor.gotoFirstChild()) {
          parent = node;
          continue;
        }
      }
      while (parent && !cursor.gotoNextSibling()) {
        cursor.gotoParent();
        parent = parent.parent;
      }
    }
    return true;
  } finally {
    cursor.delete();
    parsed.tree.delete();
  }
}

function addCopies(root: PlainNode, statements: readonly PlainNode[], shift: number): void {
  const pending = [{ nodes: statements, parent: root }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const { type, field, start, end, children } of next.nodes) {
      const copy = new PlainNode(type, field, start + shift, end + shift, next.parent, root.origin);
      next.parent.children.push(copy);
      if (children.length > 0) pending.push({ nodes: children, parent: copy });
    }
  }
}

function emptyModule(path: string, text: string): PlainNode {
  return new PlainNode("module", null, 0, text.length, undefined, new Source(path, text));
}

/** Parses only the top-level statements in which a text differs from another. Nothing if those do not stand alone. */
async function derive(path: string, text: string, { source, children }: PlainNode): Promise<PlainNode | undefined> {
  const shift = text.length - source.length;
  const cuts = children.map(({ start }) => start).filter((start) => source[start - 1] === "\n");
  // The line after the first cut is the same too, so what follows cannot continue the statement before it.
  const startsAlike = (cut: number) => text.startsWith(source.slice(0, source.indexOf("\n", cut) + 1 || undefined));
  const from = cuts[firstIndex(cuts, (cut) => !startsAlike(cut)) - 1] ?? 0;
  const to =
    cuts[firstIndex(cuts, (cut) => cut + shift > from && text.endsWith(source.slice(cut - 1)))] ?? source.length;
  if (to + shift - from === text.length || text.slice(0, to + shift).endsWith("\\\n")) return undefined;
  const root = emptyModule(path, text);
  const [before, after] = [children.filter(({ start }) => start < from), children.filter(({ start }) => start >= to)];
  addCopies(root, before, 0);
  if (!(await addParsed(root, from, to + shift))) return undefined;
  addCopies(root, after, shift);
  return root;
}

async function parse(path: string, text: string, similar: PlainNode | undefined): Promise<PlainNode | undefined> {
  const derived = similar && (await derive(path, text, similar));
  if (derived) return derived;
  const root = emptyModule(path, text);
  return (await addParsed(root, 0, text.length)) ? root : undefined;
}

// Each stage of a review reads the changed files again.
const recent = new RecentTrees<PlainNode | undefined>();
const LONG_TEXT = 50_000;

/**
 * The module node, which callers share; nothing if the text has a syntax error.
 * `similar` is another version of the file, whose unchanged statements then need no parsing.
 */
export function parsePlain(path: string, text: string, similar?: PlainNode): Promise<PlainNode | undefined> {
  return recent.get(path, text, async (latest) =>
    parse(path, text, similar ?? (text.length > LONG_TEXT ? latest : undefined)),
  );
}
