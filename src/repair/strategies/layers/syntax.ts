/** What the strategies for layers share. */
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Site, Step } from "../../../trace/protocol.ts";
import { stepsOf } from "../../calls.ts";
import type { Situation } from "../../strategy.ts";
import { calleeOf } from "../../syntax.ts";

export const LOSS = /entropy|loss|error|hinge|divergence|huber|^(mse|mae)$/i;

/** The steps of the call that failed, the failing one last. */
export function lastCall(situation: Situation): Step[] {
  const steps = stepsOf(situation);
  const start = steps.findLastIndex(({ op }, index) => op === "input" && steps[index - 1]?.op !== "input");
  return steps.slice(Math.max(0, start));
}

/** The nodes of the whole statement that has a part on the line. */
export async function statementAt({ draft }: Situation, site: Site | null | undefined): Promise<PlainNode[]> {
  return site ? draft.nodesOn(site) : [];
}

/** Another class of the same module: `layers.Flatten` beside `layers.Dense`. Nothing if the file cannot name it. */
export function besides(call: PlainNode, name: string): string | undefined {
  const prefix = call.child("function")?.text.slice(0, -calleeOf(call).length);
  const isImported = new RegExp(`\\b${name}\\b|layers import \\*`).test(call.source);
  return prefix || isImported ? prefix + name : undefined;
}

/** How the file can name the `keras` package. */
export function kerasIn(text: string): string | undefined {
  if (/^(import keras$|from tensorflow import .*\bkeras\b)/m.test(text)) return "keras";
  const alias = /^import tensorflow(?: as (\w+))?\s*$/m.exec(text);
  return alias ? `${alias[1] ?? "tensorflow"}.keras` : undefined;
}

/** Whether the change put such text on the node's lines, where something else stood before. */
export function rewrote({ changes }: Situation, path: string, node: PlainNode, pattern: RegExp): boolean {
  const [first, last] = [node.start, node.end].map((at) => node.source.slice(0, at).split("\n").length) as [
    number,
    number,
  ];
  return changes.lines.some(
    (line) =>
      line.path === path &&
      first <= line.line &&
      line.line <= last &&
      line.pieces.some(({ text, old }) => pattern.test(text) || pattern.test(old)),
  );
}
