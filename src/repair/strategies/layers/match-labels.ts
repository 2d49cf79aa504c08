/** Makes a cross-entropy and its labels agree on whether classes are integers or one-hot rows. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { passed, type Site } from "../../../trace/protocol.ts";
import { constructionOf } from "../../calls.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, replace } from "../../syntax.ts";
import { kerasIn, lastCall, rewrote, statementAt } from "./syntax.ts";

type Encoding = "integers" | "one-hot" | "binary";
/** The same loss or metric for each encoding. */
const FAMILIES: Partial<Record<Encoding, string>>[] = [
  { integers: "sparse_categorical_crossentropy", "one-hot": "categorical_crossentropy", binary: "binary_crossentropy" },
  { integers: "SparseCategoricalCrossentropy", "one-hot": "CategoricalCrossentropy", binary: "BinaryCrossentropy" },
  { integers: "sparse_categorical_accuracy", "one-hot": "categorical_accuracy", binary: "binary_accuracy" },
  { integers: "SparseCategoricalAccuracy", "one-hot": "CategoricalAccuracy", binary: "BinaryAccuracy" },
  { integers: "sparse_top_k_categorical_accuracy", "one-hot": "top_k_categorical_accuracy" },
  { integers: "SparseTopKCategoricalAccuracy", "one-hot": "TopKCategoricalAccuracy" },
  { integers: "softmax_cross_entropy_with_integer_labels", "one-hot": "softmax_cross_entropy" },
];
const NAMES_A_LOSS = /entropy/i;

function renamed(path: string, nodes: readonly PlainNode[], encoding: Encoding): FileSplice[] {
  return nodes.flatMap((node) => {
    const word = node.type === "string" ? node.text.slice(1, -1) : node.type === "identifier" ? node.text : "";
    const name = FAMILIES.find((family) => Object.values(family).includes(word))?.[encoding];
    return name && name !== word ? [replace(path, node, node.text.replace(word, name))] : [];
  });
}

/** The labels that a file hands to `fit` and `evaluate`, or to the loss itself. */
function labelsIn(module: PlainNode, op: string): PlainNode[] {
  return module.descendants().flatMap((call) => {
    if (!["fit", "evaluate", op].includes(calleeOf(call))) return [];
    const heldOut = argumentOf(call, ["validation_data"]);
    const given = [argumentOf(call, ["y", "labels"], 1), heldOut?.type === "tuple" ? heldOut.children[1] : undefined];
    return given.flatMap((each) => each ?? []);
  });
}

function asOneHot(path: string, module: PlainNode, op: string, classes: number): FileSplice[] {
  const keras = kerasIn(module.source);
  return labelsIn(module, op).flatMap((labels) => {
    const call = labels.above("call") as PlainNode;
    const scores = calleeOf(call) === op ? argumentOf(call, ["logits"], 0) : undefined;
    if (scores?.type === "identifier" && /^import jax$/m.test(module.source))
      return [replace(path, labels, `jax.nn.one_hot(${labels.text}, ${scores.text}.shape[-1])`)];
    const model = call.child("function")?.child("object");
    const count = model?.type === "identifier" ? `${model.text}.output_shape[-1]` : classes;
    return keras && !scores ? [replace(path, labels, `${keras}.utils.to_categorical(${labels.text}, ${count})`)] : [];
  });
}

function asIntegers(path: string, module: PlainNode): FileSplice[] {
  return module.descendants().flatMap((call) => {
    const [labels] = /^(to_categorical|one_hot)$/.test(calleeOf(call)) ? argumentsOf(call).positional : [];
    const isNoOp = call.parent?.type === "assignment" && call.parent.child("left")?.text === labels?.text;
    const lineStart = module.source.lastIndexOf("\n", call.start);
    if (isNoOp) return [{ path, start: lineStart, end: call.end, text: "" }];
    return labels ? [replace(path, call, labels.text)] : [];
  });
}

/** A model that goes from two classes to more, or back, needs another loss; any other change of width does not. */
async function encodingOf(situation: Situation, scores: number[], labels: number[]): Promise<Encoding | undefined> {
  const last = lastCall(situation).findLast(({ leaf }) => leaf);
  const written = last?.built && situation.changes.at(last.built)?.text;
  if (scores.at(-1) === 1) return written?.includes("sigmoid") && (labels[1] ?? 1) === 1 ? "binary" : undefined;
  const isBinary = /binary/i.test(situation.trace.failure?.step?.op ?? "");
  if (isBinary && !written?.includes("softmax")) return undefined;
  if (labels.join() === scores.join()) return "one-hot";
  return [labels, labels.slice(0, labels.at(-1) === 1 ? -1 : 0)].some(
    (each) => each.join() === scores.slice(0, -1).join(),
  )
    ? "integers"
    : undefined;
}

/** The change chose the binary loss, so the last layer gives one number. */
async function binaryHead(situation: Situation): Promise<FileSplice[]> {
  const last = lastCall(situation).findLast(({ leaf }) => leaf);
  const dense = last && (await constructionOf(situation, last, /^Dense$/));
  if (!last?.built || !dense || last.output?.shape.at(-1) !== 2) return [];
  const [units, activation] = [argumentOf(dense, ["units"], 0), argumentOf(dense, ["activation"], 1)];
  const { path } = last.built;
  const squashed = activation ? [replace(path, activation, activation.text.replace("softmax", "sigmoid"))] : [];
  return units ? [replace(path, units, "1"), ...squashed] : [];
}

/** The loss has just passed, so the labels have its encoding. */
async function metricsLike(situation: Situation, site: Site): Promise<FileSplice[]> {
  const loss = situation.trace.steps.findLast(({ op }) => NAMES_A_LOSS.test(op))?.op;
  const encoding = (["integers", "one-hot", "binary"] as const).find((each) => FAMILIES[0]?.[each] === loss);
  return encoding ? renamed(site.path, await statementAt(situation, site), encoding) : [];
}

export const matchLabels: Strategy = async (situation) => {
  const { step, frames = [] } = situation.trace.failure ?? {};
  if (step?.op === "compute_metrics" && step.site) return offer(await metricsLike(situation, step.site));
  const [scores, labels] = step?.inputs ?? [];
  if (!step?.site || !scores || !labels || !NAMES_A_LOSS.test(step.op)) return [];
  const encoding = await encodingOf(situation, scores, labels);
  const isBinaryChosen =
    /binary/.test(step.op) &&
    situation.changes.lines.some(({ pieces }) => pieces.some(({ text }) => /binary_?cross/i.test(text)));
  if (isBinaryChosen && !encoding && (labels[1] ?? 1) === 1) return offer(await binaryHead(situation));
  const { path } = step.site;
  const module = await situation.draft.module(path);
  if (!encoding || !module) return [];

  // The loss is named where it is used, or else elsewhere in the file.
  const here = await statementAt(situation, step.site);
  const nodes = renamed(path, here, encoding).length > 0 ? here : module.descendants();
  const isChosen =
    passed(situation.problem.base) &&
    nodes.some((node) => renamed(path, [node], encoding).length > 0 && rewrote(situation, path, node, NAMES_A_LOSS));
  if (!isChosen) return offer(renamed(path, nodes, encoding));
  const candidates: Candidate[] = [];
  for (const file of new Set(frames.map((frame) => frame.path))) {
    const caller = await situation.draft.module(file);
    if (!caller || encoding === "binary") continue;
    const classes = scores.at(-1) ?? 0;
    candidates.push(
      ...offer(encoding === "integers" ? asOneHot(file, caller, step.op, classes) : asIntegers(file, caller)),
    );
  }
  return candidates;
};

const offer = (splices: FileSplice[]): Candidate[] => (splices.length > 0 ? [{ splices, cost: COST.carries - 3 }] : []);
