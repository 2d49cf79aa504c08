/** Marks as static the argument of a compiled function on which Python code branches. */
import type { PlainNode } from "../../../python/plain-tree.ts";
import { COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { argumentOf, replace, withArgument } from "../../syntax.ts";

const JIT = /^((jax|nnx)\.)?jit$/;

function marked(path: string, decorator: PlainNode, name: string): FileSplice[] {
  if (decorator.type === "call") {
    const given = argumentOf(decorator, ["static_argnames"]);
    const names = !given ? [] : given.type === "string" ? [given.text] : given.children.map(({ text }) => text);
    const text = names.length > 0 ? `(${[...names, `"${name}"`].join(", ")})` : `"${name}"`;
    return [withArgument(path, decorator, "static_argnames", -1, text)];
  }
  const { source } = decorator;
  const isBare = /^from functools import .*\bpartial\b/m.test(source);
  const at = source.search(/^(import|from(?! __future__)) /m);
  const imports =
    isBare || /^import functools$/m.test(source) ? [] : [{ path, start: at, end: at, text: "import functools\n" }];
  const text = `${isBare ? "" : "functools."}partial(${decorator.text}, static_argnames="${name}")`;
  return [...imports, replace(path, decorator, text)];
}

export const makeStatic: Strategy = async ({ trace, draft }) => {
  const { message = "", frames = [] } = trace.failure ?? {};
  const name = /depends on the value of the argument (\w+)\.(\s|$)/.exec(message)?.[1];
  for (const site of name ? frames : []) {
    const [node] = await draft.nodesOn(site);
    const decorated = node?.above("decorated_definition");
    const decorator = decorated?.children
      .flatMap((each) => (each.type === "decorator" ? each.children : []))
      .find((each) => each.descendants().some(({ text }) => JIT.test(text)));
    if (name && decorator) return [{ splices: marked(site.path, decorator, name), cost: COST.carries }];
  }
  return [];
};
