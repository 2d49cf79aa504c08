/** Gives the next layer, or the loss, the number of axes that it asks for. */
import { argumentOf, argumentsOf, calledName, callOf } from "../../../python/call-arguments.ts";
import {
  type FileSplice,
  itemBefore,
  removeItem,
  replace,
  statementBefore,
  withArgument,
} from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { LOSS } from "../../failing.ts";
import type { Strategy } from "../../strategy.ts";

const RECURRENT = /^(LSTM|GRU|SimpleRNN|RNN|ConvLSTM\dD|Bidirectional)$/;

/** A recurrent layer returns its whole sequence where the next layer needs one, and only its last state elsewhere. */
export const returnSequences: Strategy = {
  id: "return-sequences",
  frameworks: ["keras"],
  handles: ["crash"],
  tier: "exact",
  examples: {
    keras: `def build():
          return keras.Sequential([
              keras.Input((4, 2)),
              layers.SimpleRNN(6<<||, return_sequences=True>>),
              <<|layers.SimpleRNN(5),>>
          ])`,
  },
  propose(situation) {
    const { step, lastCall, changes, mismatch } = situation;
    const last = lastCall.slice(0, -1).findLast(({ op }) => RECURRENT.test(op));
    const call = situation.callFrom(last?.built, /LSTM|GRU|RNN/);
    // The change that set the flag meant it, and something after it has to follow.
    if (!step || !call || changes.rewrote(call, /return_sequences|True|False/)) return [];
    const [[given = [], labels = []], flag] = [step.inputs, argumentOf(call, "return_sequences")];
    const isLoss = !step.leaf && LOSS.test(step.op);
    const lacksAnAxis = isLoss ? labels.length > given.length : !mismatch;
    if (!flag?.is("true")) return lacksAnAxis ? [withArgument(call, "return_sequences", "True")] : [];
    return isLoss && labels.length < given.length && flag.parent ? [removeItem(flag.parent)] : [];
  },
};

/** Puts a new layer before another: around its input, in an `add` of its own, or in the same list. */
function layerBefore(layer: PlainNode, text: string): FileSplice | undefined {
  const [use, adds] = [callOf(layer), layer.parent?.parent];
  const [input] = use ? argumentsOf(use).positional : [];
  if (input) return replace(input, `${text}(${input.text})`);
  if (calledName(adds) === "add") return statementBefore(layer, `${adds?.child("function")?.text}(${text})`);
  return layer.parent?.is("list") ? itemBefore(layer, text) : undefined;
}

/** A dense head that gets a whole map or sequence scores every position, and the labels are for samples. */
export const collapseAxes: Strategy = {
  id: "collapse-axes",
  frameworks: ["keras"],
  handles: ["crash"],
  tier: "adds",
  examples: {
    keras: `model = keras.Sequential([
          keras.Input((4, 2)),
          <<layers.SimpleRNN(6)|layers.Conv1D(6, 2)>>,
          <<||layers.GlobalAveragePooling1D(),>>
          layers.Dense(3, activation="softmax"),
      ])
      model.compile("sgd", loss="categorical_crossentropy")
      model.fit(np.zeros((40, 4, 2)), np.zeros((40, 3)))`,
  },
  propose(situation) {
    const { op = "", leaf, inputs: [scores = [], labels = []] = [] } = situation.step ?? {};
    if (leaf || !LOSS.test(op) || scores.length < 3 || labels.length > 2) return [];
    const layers = situation.lastCall.filter((step) => step.leaf);
    const head = layers.slice(
      layers.findLastIndex((step) => !/^(Dense|Dropout|Activation|Softmax)$/.test(step.op)) + 1,
    );
    const dense = situation.callFrom(head.find((step) => step.op === "Dense")?.built, /^Dense$/);
    // A sequence may have any length, and an image has one size.
    const name = `keras.layers.${scores.length === 3 ? "GlobalAveragePooling1D" : "Flatten"}`;
    return [dense && layerBefore(dense, `${spell(dense, name)}()`)];
  },
};
