import { createRequire } from "node:module";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Language, type Node, Parser } from "web-tree-sitter";
import { packageRoot } from "../support/locations.ts";

export type SyntaxNode = Node;

let parser: Promise<Parser> | undefined;

async function startParser(): Promise<Parser> {
  // Optimising the parser's WebAssembly costs more than it saves, unless megabytes are read.
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
  const { resolve } = createRequire(join(packageRoot, "package.json"));
  await Parser.init({ locateFile: () => resolve("web-tree-sitter/web-tree-sitter.wasm") });
  return new Parser().setLanguage(await Language.load(resolve("tree-sitter-python/tree-sitter-python.wasm")));
}

/** The module node. Its offsets and columns are JavaScript string indices. `node.tree.delete()` frees it early. */
export async function parsePython(text: string): Promise<SyntaxNode> {
  parser ??= startParser();
  const tree = (await parser).parse(text);
  if (!tree) throw new Error("the Python parser returned no tree");
  return tree.rootNode;
}
