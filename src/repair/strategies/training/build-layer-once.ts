import type { PlainNode } from "../../../python/plain-tree.ts";
import { callsAt, faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, insertedAfter, only, removedStatement, replace } from "../../syntax.ts";

function constructorOf(node: PlainNode): PlainNode | undefined {
  const members = node.above("class_definition")?.child("body")?.children ?? [];
  return members.find((member) => member.child("name")?.text === "__init__");
}

/** Moves a layer into the constructor. One whose sizes come from the call's own variables fails there. */
export const buildLayerOnce: Strategy = async (situation) => {
  const layer = only(await callsAt(situation, faultOf(situation, "made-in-call")?.sites[0], /^[A-Z]/));
  const last = layer && constructorOf(layer.node)?.child("body")?.children.at(-1);
  if (!layer || !last) return [];
  const { path, node } = layer;
  // `.to(x.device)` is the model's job from now on.
  const moved = node.parent?.parent?.type === "call" && /^(to|cuda)$/.test(calleeOf(node.parent.parent));
  const whole = moved ? (node.parent?.parent as PlainNode) : node;
  const target = whole.parent?.type === "assignment" ? whole.parent.child("left")?.text : undefined;
  const name = `self.${
    target?.replace(/^self\./, "") ??
    calleeOf(node)
      .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
      .toLowerCase()
  }`;
  if (last.parent?.text.includes(`${name} =`)) return [];
  const inCall = target === name ? removedStatement(path, whole) : replace(path, whole, name);
  return [{ splices: [insertedAfter(path, last, `${name} = ${node.text}`), inCall], cost: COST.adds }];
};
