/** Gives the last layer the width that the labels now have, where the change moved the labels and left the model. */
import { ancestry, sidesOf } from "../../../diagnose/sizes.ts";
import { type FileSplice, replace } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { importsOfSibling } from "../../../python/spelling.ts";
import type { Situation } from "../../situation.ts";
import type { Strategy } from "../../strategy.ts";
import { editsFor } from "./edits.ts";
import { waysToSet } from "./slots.ts";

/** Words a count by the constant from which the change took it, as `WIDTH` or `len(CLASSES)`. */
function byConstant(situation: Situation, number: PlainNode | undefined, count: number): FileSplice[][] {
  const { lines, removed } = situation.changes;
  const assignments = new Set([...lines, ...removed].flatMap((line) => situation.nodesAt(line, "assignment")));
  return [...assignments].flatMap((node) => {
    const [name, value] = [node.child("left"), node.child("right")];
    if (!number?.is("integer") || !name?.is("identifier") || !value || node.above("block")) return [];
    const isCounted = value.is("list", "tuple", "dictionary", "set") && value.children.length === count;
    const imports = isCounted || value.text === String(count) ? importsOfSibling(number, name) : undefined;
    return imports ? [[...imports, replace(number, isCounted ? `len(${name.text})` : name.text)]] : [];
  });
}

function toLabels(situation: Situation): FileSplice[][] {
  const { mismatch, trace, steps, step } = situation;
  if (mismatch?.relation === "divides" || trace.failure?.phase !== "caller" || !step || step.leaf) return [];
  const old = steps.at(-1)?.old?.inputs[0]?.at(-1);
  const made = steps.findLast(({ output, layer }) => output && layer !== undefined)?.output?.shape.at(-1);
  const [width, labels] = [true, false].map((isOld) =>
    sidesOf(mismatch).find(({ value }) => (value === old) === isOld),
  );
  // One unit is a binary head, which needs more than a new width.
  if (!width || !labels || made !== old || old === 1 || labels.value === 1) return [];
  const ways = waysToSet(width, labels.value, labels, new Set(ancestry(labels))).filter(({ isFactor }) => !isFactor);
  const named = ways.flatMap(({ slots }) => byConstant(situation, situation.nodeOf(slots[0]?.size.span), labels.value));
  const plain = ways.flatMap((way) => editsFor(situation, way, labels));
  return [...named.map((splices) => ({ splices, penalty: 0.1 })), ...plain]
    .sort((a, b) => a.penalty - b.penalty)
    .slice(0, 3)
    .map(({ splices }) => splices);
}

export const followLabels: Strategy = {
  id: "follow-labels",
  handles: ["mismatch"],
  tier: "exact",
  examples: {
    keras: `CLASSES = ["a", "b", "c"<<|, "d", "e">>]
      model = keras.Sequential([keras.Input((6,)), layers.Dense(<<3|3|len(CLASSES)>>, activation="softmax")])
      model.compile("sgd", loss="categorical_crossentropy")
      model.fit(np.zeros((40, 6)), np.zeros((40, len(CLASSES))))`,
  },
  propose: toLabels,
};
