/** Replaces what cannot take a traced array, a NumPy function or a Python branch, by its form in `jax.numpy`. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { replace } from "../../syntax.ts";
import { jnpIn, statementAt } from "./syntax.ts";

const BUILT_IN: Record<string, string> = { max: "maximum", min: "minimum" };

function forNumpy(path: string, node: PlainNode, jnp: string): FileSplice[] {
  const library = node.type === "call" ? node.child("function")?.child("object") : undefined;
  return library && /^(o?np|numpy|math)$/.test(library.text) ? [replace(path, library, jnp)] : [];
}

/** A block that only assigns or returns, as its lead (`x = `, `return `) and its value. */
function soleValueOf(block: PlainNode | undefined): [string, string] | undefined {
  const [statement, ...others] = block?.children ?? [];
  const inner = statement?.children[0];
  if (!inner || others.length > 0) return undefined;
  if (statement.type === "return_statement") return ["return ", inner.text];
  const [target, value] = [inner.child("left"), inner.child("right")];
  return inner.type === "assignment" && target?.type === "identifier" && value
    ? [`${target.text} = `, value.text]
    : undefined;
}

function forStatement(path: string, branch: PlainNode, jnp: string): FileSplice[] {
  const [lead, chosen] = soleValueOf(branch.child("consequence")) ?? [];
  const alternative = branch.child("alternative");
  const next = branch.parent?.children.find(({ start }) => start >= branch.end);
  const fallsThrough = !alternative && lead === "return " && next?.type === "return_statement";
  const kept: [string, string | undefined] | undefined = fallsThrough
    ? ["return ", next.children[0]?.text]
    : lead?.endsWith("= ")
      ? [lead, lead.slice(0, -3)]
      : undefined;
  const [otherLead, other] = (alternative ? soleValueOf(alternative.child("body")) : kept) ?? [];
  const text = `${lead}${jnp}.where(${branch.child("condition")?.text}, ${chosen}, ${other})`;
  return other && lead === otherLead
    ? [{ path, start: branch.start, end: (fallsThrough ? next : branch).end, text }]
    : [];
}

function forBranch(path: string, node: PlainNode, jnp: string): FileSplice[] {
  if (node.field === "condition" && node.parent?.type === "if_statement") return forStatement(path, node.parent, jnp);
  if (node.type === "conditional_expression") {
    const [chosen, condition, other] = node.children.map(({ text }) => text);
    return [replace(path, node, `${jnp}.where(${condition}, ${chosen}, ${other})`)];
  }
  const callee = node.type === "call" && argumentsOf(node).positional.length === 2 ? node.child("function") : undefined;
  return callee && Object.hasOwn(BUILT_IN, callee.text)
    ? [replace(path, callee, `${jnp}.${BUILT_IN[callee.text]}`)]
    : [];
}

export const useTracedOps: Strategy = async (situation) => {
  const { type = "", frames = [] } = situation.trace.failure ?? {};
  const site = /^(Tracer(Array|Bool)Conversion|ConcretizationType)Error$/.test(type) ? frames.at(-1) : undefined;
  const jnp = site && jnpIn(await situation.draft.text(site.path));
  if (!site || !jnp) return [];
  const nodes = await statementAt(situation, site);
  // An argument that only chooses a branch is better made static.
  if (type.includes("Bool"))
    return nodes
      .flatMap((node) => forBranch(site.path, node, jnp))
      .map((splice) => ({ splices: [splice], cost: COST.carries + 2 }));
  const splices = nodes.flatMap((node) => forNumpy(site.path, node, jnp));
  return splices.length > 0 ? [{ splices, cost: COST.carries }] : [];
};
