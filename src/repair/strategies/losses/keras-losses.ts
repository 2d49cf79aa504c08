/** Makes a cross-entropy agree with its labels and with the last layer. What the change chose is kept. */
import { calledName } from "../../../python/call-arguments.ts";
import { type FileSplice, replace, withArgument } from "../../../python/edits.ts";
import { lastName, qualifiedName } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import type { Strategy } from "../../strategy.ts";

/** The same loss or metric for classes as integers and as one-hot rows. */
const FAMILIES = [
  ["sparse_categorical_crossentropy", "categorical_crossentropy"],
  ["SparseCategoricalCrossentropy", "CategoricalCrossentropy"],
  ["sparse_categorical_accuracy", "categorical_accuracy"],
  ["SparseCategoricalAccuracy", "CategoricalAccuracy"],
  ["softmax_cross_entropy_with_integer_labels", "softmax_cross_entropy"],
];

const wordOf = (node: PlainNode): string => (node.is("string") ? node.text.slice(1, -1) : lastName(node));

function renamed(node: PlainNode, isOneHot: boolean): FileSplice[] {
  const word = node.is("string", "attribute") || qualifiedName(node) ? wordOf(node) : "";
  const name = FAMILIES.find((family) => family.includes(word))?.[Number(isOneHot)];
  if (!name || name === word) return [];
  return [
    replace(
      node,
      node.is("string") ? node.text.replace(word, name) : spell(node, `${qualifiedName(node)}`.replace(word, name)),
    ),
  ];
}

export const matchLabels: Strategy = {
  id: "match-labels",
  frameworks: ["keras", "jax"],
  handles: ["crash"],
  tier: "exact",
  examples: {
    keras: `model = keras.Sequential([keras.Input((6,)), layers.Dense(4, activation="softmax")])
      model.compile("sgd", loss="<<sparse_|sparse_|>>categorical_crossentropy")
      model.fit(np.zeros((40, 6)), <<np.arange(40) % 4|keras.utils.to_categorical(np.arange(40) % 4)>>)`,
  },
  propose(situation) {
    const { op = "", site, inputs: [scores = [], labels = []] = [] } = situation.step ?? {};
    const isOneHot = `${labels}` === `${scores}`;
    const isIntegers = [`${labels}`, `${labels},`.replace(/,1,$/, "")].includes(`${scores.slice(0, -1)}`);
    // Labels that suited base have kept their encoding, whatever the scores now look like.
    const areKept = `${situation.steps.at(-1)?.old?.inputs[1]}` === `${labels}`;
    if (areKept || !/entropy/i.test(op) || scores.at(-1) === 1 || !(isOneHot || isIntegers)) return [];
    // The loss is named where it is used, or else elsewhere in the file.
    const places = [situation.nodesAt(site), situation.nodesIn([site], "string", "attribute", "identifier")];
    const named = places
      .map((nodes) => nodes.filter((node) => renamed(node, isOneHot).length > 0))
      .find(({ length }) => length);
    const isChosen = named?.some((node) => situation.changes.rewrote(node, /entropy/i));
    return isChosen ? [] : [named?.flatMap((node) => renamed(node, isOneHot))];
  },
};

export const matchLogits: Strategy = {
  id: "match-logits",
  frameworks: ["keras"],
  handles: ["from-logits", "one-unit"],
  tier: "carries",
  examples: {
    keras: `model = keras.Sequential([keras.Input((6,)), layers.Dense(4<<, activation="softmax"|>>)])
      model.compile("sgd", loss=keras.losses.SparseCategoricalCrossentropy(<<||from_logits=True>>))
      model.fit(np.zeros((40, 6)), np.arange(40) % 4)`,
  },
  propose(situation) {
    const fault = situation.hint("from-logits");
    // One unit gives the chance of the second class through a sigmoid.
    const softmaxes = situation.nodesAt(situation.sites[0], "string").filter((node) => wordOf(node) === "softmax");
    if (!fault) return softmaxes.map((node) => replace(node, '"sigmoid"'));
    const { op, site, built, madeBy } = fault;
    const className = op.replace(/(?:^|_)(\w)/g, (_, letter: string) => letter.toUpperCase());
    const loss = situation
      .nodesAt(site)
      .find((node) => calledName(node) === className || (node.is("string") && wordOf(node) === op));
    const layer = situation.callsAt(built, /^(Dense|Conv\dD)$/).at(-1);
    const [getsLogits, { changes }] = [madeBy === "logits", situation];
    if (
      layer &&
      changes.rewrote(loss, /logits|entropy|True|False/i) &&
      !changes.wrote(layer, /activation|softmax|sigmoid/)
    ) {
      const activation = !getsLogits ? "None" : op.includes("binary") ? '"sigmoid"' : '"softmax"';
      return [withArgument(layer, "activation", activation, calledName(layer) === "Dense" ? 1 : -1)];
    }
    if (loss?.is("call")) return [withArgument(loss, "from_logits", getsLogits ? "True" : "False", 0)];
    return loss && getsLogits ? [replace(loss, `${spell(loss, `keras.losses.${className}`)}(from_logits=True)`)] : [];
  },
};
