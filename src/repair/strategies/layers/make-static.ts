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

/** Where a function is compiled: in its decorator, or in a call such as `jax.jit(step)`. */
function compilerOf(definition: PlainNode): PlainNode | undefined {
  const decorators = definition.parent?.children.flatMap((each) => (each.type === "decorator" ? each.children : []));
  const name = definition.child("name")?.text;
  const wraps = (call: PlainNode): boolean =>
    JIT.test(call.child("function")?.text ?? "") && argumentOf(call, ["fun"], 0)?.text === name;
  return (
    decorators?.find((each) => each.descendants().some(({ text }) => JIT.test(text))) ??
    definition.above("module")?.descendants().find(wraps)
  );
}

export const makeStatic: Strategy = async ({ trace, draft }) => {
  const { message = "", frames = [] } = trace.failure ?? {};
  const blamed = /depends on the value of the argument (\w+)\.(\s|$)/.exec(message)?.[1];
  // JAX does not say which argument a slice's bounds come from.
  const raised = /slice/i.test(message) && /static/.test(message) ? frames.at(-1) : undefined;
  const bounds = (raised ? await draft.nodesOn(raised) : []).filter(
    (node) => node.type === "identifier" && node.above("slice"),
  );
  const names = blamed ? [blamed] : bounds.map(({ text }) => text);
  for (const site of names.length > 0 ? frames : []) {
    const definition = (await draft.nodesOn(site))[0]?.above("function_definition");
    const compiler = definition && compilerOf(definition);
    const parameters = definition?.child("parameters")?.children.map(({ text }) => /\w+/.exec(text)?.[0]);
    const name = names.find((each) => parameters?.includes(each));
    if (name && compiler) return [{ splices: marked(site.path, compiler, name), cost: COST.carries }];
  }
  return [];
};
