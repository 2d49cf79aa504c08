import { operatorOf } from "../../../python/constants.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { lineAt } from "../../../python/plain-tree.ts";
import { errorOf } from "../../faults.ts";
import { COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { calleeOf, indentOf, keywordOf, operandsOf, replace, statementOf } from "../../syntax.ts";

function outOfPlace(path: string, node: PlainNode): FileSplice | undefined {
  const [left, right] = [node.child("left"), node.child("right")];
  if (node.type === "augmented_assignment" && left?.type === "identifier" && right) {
    const operator = operatorOf(node).slice(0, -1);
    const isLoose = operator !== "+" && /operator|conditional/.test(right.type);
    return replace(path, node, `${left.text} = ${left.text} ${operator} ${isLoose ? `(${right.text})` : right.text}`);
  }
  const whole = /assignment$/.test(node.type) && left?.type === "subscript" ? left.child("value") : undefined;
  if (whole?.type === "identifier")
    return replace(path, node, `${whole.text} = ${whole.text}.clone()\n${indentOf(node)}${node.text}`);
  if (node.type !== "call") return undefined;
  const flag = keywordOf(node, "inplace");
  if (flag?.text === "True") return replace(path, flag, "False");
  const name = node.child("function")?.child("attribute");
  if (!name || !/^[a-z]\w*[a-z]_$/.test(calleeOf(node))) return undefined;
  const copy = `${node.source.slice(node.start, name.end - 1)}${node.source.slice(name.end, node.end)}`;
  const isBare = statementOf(node).text === node.text;
  const target = operandsOf(node).tensor;
  return !isBare || target?.type === "identifier"
    ? replace(path, node, isBare ? `${target?.text} = ${copy}` : copy)
    : undefined;
}

/** Gives up the one in-place operation that overwrites what the backward pass needs. */
export const computeOutOfPlace: Strategy = async (situation) => {
  if (!errorOf(situation, /modified by an inplace|in-place operation|modified inplace/)) return [];
  const { trace, draft, changes } = situation;
  const sites = [...trace.steps.flatMap(({ site, built }) => [site ?? [], built ?? []].flat()), ...changes.lines];
  const ran = new Set(sites.map(({ path, line }) => `${path}:${line}`));
  const found = await Promise.all(
    [...new Set(sites.map(({ path }) => path))].map(async (path) =>
      ((await draft.module(path))?.descendants() ?? []).flatMap((node) => {
        const splice = outOfPlace(path, node);
        const line = splice && lineAt(node.source, node.start);
        if (!splice || !line || !ran.has(`${path}:${line}`)) return [];
        // An operator was never chosen to save memory as plainly as `inplace=True` was.
        const cost = COST.mends + (node.type === "call" ? 2 : 0) + (changes.at({ path, line }) ? 0 : 1);
        return [{ splices: [splice], cost }];
      }),
    ),
  );
  return found.flat();
};
