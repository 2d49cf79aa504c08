/** Finding the calls that a trace went through. */

import { argumentsOf } from "../python/call-arguments.ts";
import { operatorOf } from "../python/constants.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { Site, Step } from "../trace/protocol.ts";
import type { Situation } from "./strategy.ts";
import { calleeOf, type FileNode } from "./syntax.ts";

export interface Found extends FileNode {
  /** The steps taken on its line, the failing one included. */
  steps: Step[];
  isChanged: boolean;
}

const MOST_LINES = 8;
const sameLine = (a: Site | undefined, b: Site): boolean => a?.path === b.path && a.line === b.line;

export function stepsOf({ trace }: Situation): Step[] {
  return trace.failure?.step ? [...trace.steps, trace.failure.step] : trace.steps;
}

/** The nodes where it fails, then those of the changed lines that ran, the latest first, then those just before. */
export async function nodesOnTheWay(situation: Situation): Promise<Found[]> {
  const { trace, changes, draft } = situation;
  const steps = stepsOf(situation).toReversed();
  const ran = steps.flatMap(({ site, built, leaf }) => [site, leaf ? built : undefined].flatMap((each) => each ?? []));
  const frames = trace.failure?.frames.toReversed() ?? [];
  const sites = [...frames.slice(0, 1), ...[...ran, ...frames].filter((site) => changes.at(site)), ...ran.slice(0, 12)];
  const lines = sites.filter((site, index) => sites.findIndex((other) => sameLine(other, site)) === index);
  const found = new Map<PlainNode, Found>();
  for (const site of lines.slice(0, MOST_LINES)) {
    const here = steps.filter((step) => sameLine(step.site, site) || sameLine(step.built, site));
    for (const node of await draft.nodesOn(site)) {
      if (!found.has(node))
        found.set(node, { path: site.path, node, steps: here, isChanged: !!changes.at(site)?.pieces.length });
    }
  }
  return [...found.values()];
}

/** The call that made a step's layer, if its line has just one that fits. */
export async function constructionOf(
  { draft }: Situation,
  { built }: Step,
  callee: RegExp,
): Promise<PlainNode | undefined> {
  if (!built) return undefined;
  const [from, to] = [await draft.offset(built), await draft.offset({ ...built, line: built.line + 1 })];
  const calls = (await draft.nodesOn(built)).filter(
    (node) => from <= node.start && node.start < to && callee.test(calleeOf(node)),
  );
  return calls.length === 1 ? calls[0] : undefined;
}

const OPERATORS: Record<string, string> = {
  add: "+",
  sub: "-",
  mul: "*",
  div: "/",
  truediv: "/",
  matmul: "@",
  and: "&",
  or: "|",
};

/** The expression that raised, with the nodes of its tensor operands in the order of the step's inputs. */
export async function failingExpression(
  situation: Situation,
): Promise<{ path: string; node: PlainNode; operands: PlainNode[] }[]> {
  const { step, frames = [] } = situation.trace.failure ?? {};
  const site = frames.at(-1);
  if (!step || !site) return [];
  const op = step.op.replace(/^[ir](?=add|sub|mul|and|or)/, "");
  const names = step.leaf ? (step.layer?.split(".") ?? []) : [op];
  const nodes = await situation.draft.nodesOn(site);
  // A layer of a list is called by the name of a loop's variable.
  const loops =
    step.leaf && /\.\d+$/.test(step.layer ?? "") ? (nodes[0]?.above("function_definition")?.descendants() ?? []) : [];
  for (const loop of loops.filter(({ type }) => type.startsWith("for_")))
    names.push(...(loop.child("left")?.text.match(/\w+/g) ?? []));
  const isCallee = (node: PlainNode): boolean =>
    names.includes(calleeOf(node)) || (/loss|entropy/.test(op) && /loss|crit/i.test(calleeOf(node)));
  return nodes.flatMap((node) => {
    const isOperator = /^(binary_operator|augmented_assignment)$/.test(node.type);
    if (isOperator && operatorOf(node).replace(/=$/, "") === OPERATORS[op] && !step.leaf) {
      return [{ path: site.path, node, operands: node.children }];
    }
    if (!isCallee(node)) return [];
    const receiver = node.child("function")?.child("object");
    const isMethod =
      receiver && !step.leaf && !/^(torch|F|nn|self|jnp|tf|keras|ops)\b(\.(nn|functional|ops))*$/.test(receiver.text);
    const given = argumentsOf(node).positional.flatMap((each) =>
      /^(list|tuple)$/.test(each.type) ? each.children : [each],
    );
    return [{ path: site.path, node, operands: isMethod ? [receiver, ...given] : given }];
  });
}
