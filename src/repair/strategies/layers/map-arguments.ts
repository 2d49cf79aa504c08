/** Tells `vmap` about an argument that the change added, and that all samples share or each has its own of. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { passed } from "../../../trace/protocol.ts";
import { type Candidate, COST, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, replace, withArgument } from "../../syntax.ts";

const MOST_CANDIDATES = 6;

/** How many arguments the mapped function takes, where the call or its definition shows it. */
function arityOf(vmap: PlainNode, module: PlainNode): number | undefined {
  if (vmap.field === "function" && vmap.parent) return argumentsOf(vmap.parent).positional.length;
  const name = argumentsOf(vmap).positional[0]?.text;
  return module.children.find((node) => node.child("name")?.text === name)?.child("parameters")?.children.length;
}

/** The likeliest first: what is new usually comes last. */
function otherAxes(axes: readonly string[], arity: number): string[][] {
  if (arity === axes.length + 1) {
    const places = Array.from({ length: arity }, (_, index) => axes.length - index);
    return places.flatMap((place) => ["0", "None"].map((axis) => axes.toSpliced(place, 0, axis)));
  }
  return axes.flatMap((axis, index) => (axis === "None" ? [] : [axes.with(index, "None")])).reverse();
}

export const mapArguments: Strategy = async ({ trace, draft, problem }) => {
  const { step, message = "" } = trace.failure ?? {};
  const site = step?.op === "vmap" && /inconsistent sizes|in_axes|rank should be/.test(message) ? step.site : undefined;
  const module = site && (await draft.module(site.path));
  if (!site || !module) return [];
  const isVmap = (node: PlainNode): boolean => calleeOf(node) === "vmap";
  const here = (await draft.nodesOn(site)).filter(isVmap);
  const candidates = (here.length > 0 ? here : module.descendants().filter(isVmap)).flatMap((vmap): Candidate[] => {
    const given = argumentOf(vmap, ["in_axes"], 1);
    const arity = arityOf(vmap, module);
    const isList = !!given && /^(tuple|list)$/.test(given.type);
    const axes = isList ? given.children.map(({ text }) => text) : Array<string>(arity ?? 0).fill(given?.text ?? "0");
    return otherAxes(axes, arity ?? axes.length).map((option, rank) => {
      const text = `(${option.join(", ")})`;
      const splice = given ? replace(site.path, given, text) : withArgument(site.path, vmap, "in_axes", -1, text);
      return { splices: [splice], cost: COST.mends - 3 + rank / 10 };
    });
  });
  // Without base's outputs to compare with, mapping the wrong argument would run just as well.
  return candidates.slice(0, passed(problem.base) ? MOST_CANDIDATES : 0);
};
