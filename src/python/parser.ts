import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Language, type Node, Parser } from "web-tree-sitter";
import { packageRoot } from "../support/locations.ts";
import { countParsed, tuneEngine } from "./engine-flags.ts";

export type SyntaxNode = Node;

let parser: Promise<Parser> | undefined;

/** Looks in the usual folders first, since resolving through a package's `exports` loads the ES module resolver. */
function wasmOf(library: string): string {
  const { resolve } = createRequire(join(packageRoot, "package.json"));
  const file = `${library}/${library}.wasm`;
  const candidates = (resolve.paths(library) ?? []).map((folder) => join(folder, file));
  return candidates.find(existsSync) ?? resolve(file);
}

async function startParser(): Promise<Parser> {
  tuneEngine();
  await Parser.init({ locateFile: () => wasmOf("web-tree-sitter") });
  return new Parser().setLanguage(await Language.load(readFileSync(wasmOf("tree-sitter-python"))));
}

/** Starts the parser, for a caller that is about to wait for something else. */
export function readyParser(): Promise<Parser> {
  parser ??= startParser();
  return parser;
}

/** The module node. Its offsets and columns are JavaScript string indices. `node.tree.delete()` frees it early. */
export async function parsePython(text: string): Promise<SyntaxNode> {
  const ready = readyParser();
  countParsed(text);
  const tree = (await ready).parse(text);
  if (!tree) throw new Error("the Python parser returned no tree");
  return tree.rootNode;
}
