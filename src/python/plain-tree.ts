import QuickLRU from "quick-lru";
import { parsePython } from "./parser.ts";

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
    readonly source: string,
  ) {}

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
}

const LEFT_OUT = new Set(["comment", "line_continuation", "string_start", "string_content", "string_end"]);

async function copyTree(text: string): Promise<PlainNode | undefined> {
  const parsed = await parsePython(text);
  const cursor = parsed.walk();
  try {
    if (parsed.hasError) return undefined;
    const root = new PlainNode("module", null, 0, text.length, undefined, text);
    let parent: PlainNode | undefined = cursor.gotoFirstChild() ? root : undefined;
    while (parent) {
      const type = cursor.nodeIsNamed ? cursor.nodeType : undefined;
      if (type && !LEFT_OUT.has(type)) {
        const node: PlainNode = new PlainNode(
          type,
          cursor.currentFieldName,
          cursor.startIndex,
          cursor.endIndex,
          parent,
          text,
        );
        parent.children.push(node);
        if (type !== "identifier" && cursor.gotoFirstChild()) {
          parent = node;
          continue;
        }
      }
      while (parent && !cursor.gotoNextSibling()) {
        cursor.gotoParent();
        parent = parent.parent;
      }
    }
    return root;
  } finally {
    cursor.delete();
    parsed.tree.delete();
  }
}

// Each stage of a review reads the changed files again.
const recent = new QuickLRU<string, Promise<PlainNode | undefined>>({ maxSize: 8 });

/** The module node, which callers share; nothing if the text has a syntax error. */
export function parsePlain(text: string): Promise<PlainNode | undefined> {
  const module = recent.get(text) ?? copyTree(text);
  recent.set(text, module);
  return module;
}

/** The line of an offset, counting from 1. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
