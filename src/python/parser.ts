import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Language, type Node, Parser } from "web-tree-sitter";
import { packageRoot } from "../support/locations.ts";
import { mustPause, pause } from "../support/turns.ts";
import { countParsed, tuneEngine } from "./engine-flags.ts";

export type SyntaxNode = Node;

let language: Promise<Language> | undefined;
/** A parser that has paused holds its text, so another text needs another parser. */
const idle: Parser[] = [];

/** Looks in the usual folders first, since resolving through a package's `exports` loads the ES module resolver. */
function wasmOf(library: string): string {
  const { resolve } = createRequire(join(packageRoot, "package.json"));
  const file = `${library}/${library}.wasm`;
  const candidates = (resolve.paths(library) ?? []).map((folder) => join(folder, file));
  return candidates.find(existsSync) ?? resolve(file);
}

async function loadLanguage(): Promise<Language> {
  tuneEngine();
  await Parser.init({ locateFile: () => wasmOf("web-tree-sitter") });
  return Language.load(readFileSync(wasmOf("tree-sitter-python")));
}

/** Starts the parser, for a caller that is about to wait for something else. */
export function readyParser(): Promise<Language> {
  language ??= loadLanguage();
  return language;
}

/** The module node. Its offsets and columns are JavaScript string indices. `node.tree.delete()` frees it early. */
export async function parsePython(text: string): Promise<SyntaxNode> {
  const ready = readyParser();
  countParsed(text);
  const python = await ready;
  while (mustPause()) await pause();
  const parser = idle.pop() ?? new Parser().setLanguage(python);
  try {
    for (;;) {
      // A parse that was stopped goes on where it left off.
      const tree = parser.parse(text, null, { progressCallback: mustPause });
      if (tree) return tree.rootNode;
      await pause();
    }
  } finally {
    parser.reset();
    idle.push(parser);
  }
}
