/** The definitions that lines belong to. */
import { bare } from "../select/outline.ts";
import type { ProjectIndex } from "../select/project-index.ts";
import type { Site } from "../trace/protocol.ts";

/** The class and the method, or the function alone. None at the top of a file. */
export async function namesAround(index: ProjectIndex, { path, line }: Site): Promise<string[]> {
  const names: string[] = [];
  for (let body = (await index.outline(path)).module; body; ) {
    const holder = body.children.find((each) => each.line <= line && line <= each.endLine);
    const definition = holder && bare(holder);
    if (definition?.is("class_definition", "function_definition")) names.push(definition.child("name")?.text ?? "");
    body = definition?.is("class_definition") ? definition.child("body") : undefined;
  }
  return names;
}

/** Each as `path:Class.method` or `path:function`. */
export async function definitionsAt(index: ProjectIndex, sites: readonly Site[]): Promise<string[]> {
  const found = new Set<string>();
  for (const site of sites.filter(({ path }) => path.endsWith(".py"))) {
    const names = await namesAround(index, site);
    if (names.length > 0) found.add(`${site.path}:${names.join(".")}`);
  }
  return [...found];
}
