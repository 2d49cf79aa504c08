/** Projects a residual connection whose branch changes the width or the stride, where layers are made as they are used. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { constructionOf } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, replace } from "../../syntax.ts";
import { lastCall, statementAt } from "./syntax.ts";

const WEIGHTED = /^(Conv(\dD)?|Dense)$/;

function addendsOf(node: PlainNode): PlainNode[] {
  const [left, right] = node.children;
  if (node.type === "binary_operator" && left && right)
    return /^\s*\+\s*$/.test(node.source.slice(left.end, right.start)) ? [left, right] : [];
  const callee = node.type === "call" ? node.child("function") : undefined;
  const isSum = callee && (calleeOf(callee) === "Add" || calleeOf(node) === "add");
  return isSum ? argumentsOf(node).positional.flatMap((each) => (each.type === "list" ? each.children : [each])) : [];
}

export const projectShortcut: Strategy = async (situation) => {
  const failed = situation.trace.failure?.step;
  const [left = [], right = []] = failed?.inputs ?? [];
  if (!failed?.site || !/^add$/i.test(failed.op) || left.length !== right.length) return [];
  const steps = lastCall(situation).filter(({ leaf, op }) => leaf && WEIGHTED.test(op));
  const last = steps.at(-1);
  const side = [left, right].findIndex((shape) => shape.join() !== last?.output?.shape.join());
  const from = steps.findLastIndex(({ inputs }) => inputs[0]?.join() === failed.inputs[side]?.join());
  const branch = await Promise.all(steps.slice(from).map((step) => constructionOf(situation, step, WEIGHTED)));
  const layer = branch.at(-1);
  const sum = (await statementAt(situation, failed.site)).map(addendsOf).find((addends) => addends.length === 2);
  const shortcut = sum?.[side];
  const isInline =
    layer?.field === "function" && layer.above("function_definition") === shortcut?.above("function_definition");
  if (from < 0 || !layer || shortcut?.type !== "identifier" || !isInline) return [];

  const width = argumentOf(layer, ["filters", "units", "features"], 0)?.text;
  const strides = branch
    .flatMap((call) => (call && argumentOf(call, ["strides"], 2)?.text) ?? [])
    .find((text) => text !== "1");
  const kernel =
    calleeOf(layer) === "Conv"
      ? `(${Array(left.length - 2)
          .fill(1)
          .join(", ")}${left.length === 3 ? "," : ""})`
      : "1";
  const geometry = calleeOf(layer) === "Dense" ? "" : `, ${kernel}${strides ? `, strides=${strides}` : ""}`;
  const text = `${layer.child("function")?.text}(${width}${geometry})(${shortcut.text})`;
  return width ? [{ splices: [replace(failed.site.path, shortcut, text)], cost: COST.adds }] : [];
};
