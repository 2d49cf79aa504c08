/** Where the change moved the data and left the model: the last layer follows the labels, an `Input` the samples. */
import { ancestry, copiedFrom, sidesOf } from "../../../diagnose/sizes.ts";
import { calledName } from "../../../python/call-arguments.ts";
import { type FileSplice, replace } from "../../../python/edits.ts";
import { assignedValue } from "../../../python/names.ts";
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

/** The shape of an `Input`, or of the example that a linen module is initialised with. */
function declaredShape(situation: Situation, rank: number): PlainNode | undefined {
  const { step, mismatch, sites } = situation;
  if (step?.op === "Input" && mismatch) return situation.nodeOf(copiedFrom(mismatch.expected).span)?.parent;
  const inits = situation.fact("initialised-otherwise") ? situation.nodesIn(sites.toReversed(), "call") : [];
  const given = inits
    .filter((call) => calledName(call) === "init")
    .flatMap((call) => call.child("arguments")?.children ?? []);
  return given
    .flatMap((each) => assignedValue(each).find("tuple", "list"))
    .find(({ children }) => children.length === rank);
}

function toSamples(situation: Situation): FileSplice[][] {
  const { step, lastCall, changes } = situation;
  const [, ...sizes] = (step?.op === "Input" ? step.inputs[0] : lastCall[0]?.output?.shape) ?? [];
  const shape = declaredShape(situation, sizes.length + 1);
  if (!shape?.is("tuple", "list") || shape.children.length < sizes.length || changes.at(shape)) return [];
  const stale = shape.children
    .slice(-sizes.length)
    .map((node, axis) => ({ node, size: sizes[axis] as number }))
    .filter(({ node, size }) => node.is("integer") && Number(node.text) !== size);
  const edits = stale.flatMap(({ node, size }) => byConstant(situation, node, size)[0] ?? replace(node, String(size)));
  // Two axes may need the same import.
  return [[...new Map(edits.map((edit) => [edit.start, edit])).values()]];
}

export const followData: Strategy = {
  id: "follow-data",
  handles: ["mismatch", "initialised-otherwise"],
  tier: "exact",
  examples: {
    keras: `CLASSES = ["a", "b", "c"<<|, "d", "e">>]
      model = keras.Sequential([keras.Input((6,)), layers.Dense(<<3|3|len(CLASSES)>>, activation="softmax")])
      model.compile("sgd", loss="categorical_crossentropy")
      model.fit(np.zeros((40, 6)), np.zeros((40, len(CLASSES))))`,
  },
  propose: (situation) => [...toLabels(situation), ...toSamples(situation)],
};
