/** Takes the right part of what a recurrent or attention layer returns. */

import { constructionOf, type Found, failingExpression, nodesOnTheWay } from "../calls.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../strategy.ts";
import { argumentOf, calleeOf, keywordOf, replace, suffixed, withArgument } from "../syntax.ts";

const RECURRENT = /^(lstm|gru|rnn_\w+)$/;
const RECURRENT_LAYER = /^(LSTM|GRU|RNN)$/;
const RETURNS_A_PAIR = /^(lstm|gru|rnn_\w+|multi_head_attention_forward|max|min)$/;

function unpacked({ path, node, steps }: Found): Candidate[] {
  const step = steps.find(({ op }) => RETURNS_A_PAIR.test(op));
  if (!step || node.type !== "call" || ![step.op, step.layer?.split(".").at(-1)].includes(calleeOf(node))) return [];
  const target = node.parent?.type === "assignment" ? node.parent.child("left") : undefined;
  const state = target?.children[1];
  if (target?.type === "identifier")
    return [{ splices: [replace(path, target, `${target.text}, _`)], cost: COST.mends - 2 }];
  if (!state) return [{ splices: [suffixed(path, node, "[0]")], cost: COST.mends - 2 }];
  // An LSTM's state is a pair, and a GRU's is not.
  const isPair = state.type === "tuple_pattern";
  if (isPair === (step.op === "lstm")) return [];
  return [
    {
      splices: [replace(path, state, isPair ? (state.children[0]?.text ?? "_") : `(${state.text}, _)`)],
      cost: COST.carries - 1,
    },
  ];
}

/** The final state has a row for each layer and direction. */
function lastState({ path, node }: Found, { mismatch, trace }: Situation): Candidate[] {
  const state = /^(\w+)(\[-1\]|\[0\]|\.squeeze\(0\))$/.exec(node.text)?.[1];
  const run = trace.steps.findLast(({ op }) => RECURRENT.test(op));
  if (!state || !run || !/^(call|subscript)$/.test(node.type)) return [];
  const isBidirectional =
    run.output?.shape.at(-1) === 2 * (run.inputs.find((shape, index) => index > 0 && shape.length === 3)?.at(-1) ?? 0);
  const wantsBoth = isBidirectional && (!mismatch || mismatch.expected.value === 2 * mismatch.actual.value);
  const text = wantsBoth ? `torch.cat([${state}[-2], ${state}[-1]], dim=-1)` : `${state}[-1]`;
  return wantsBoth || node.type === "call" ? [{ splices: [replace(path, node, text)], cost: COST.carries - 1 }] : [];
}

/** An encoder got more layers than the decoder that starts from its state. */
async function stateOfFewerLayers(situation: Situation): Promise<Candidate[]> {
  const { step, message = "" } = situation.trace.failure ?? {};
  const [, wanted, width, given] = /Expected hidden\S* size \((\d+), \d+, (\d+)\), got \[(\d+)/.exec(message) ?? [];
  const source = situation.trace.steps.findLast(({ op, inputs }) => RECURRENT.test(op) && inputs.length > 0);
  const encoder = source && (await constructionOf(situation, source, RECURRENT_LAYER));
  if (!step || !encoder || !width || Number(given) <= Number(wanted) || keywordOf(encoder, "bidirectional")) return [];
  const decoder = await constructionOf(situation, step, RECURRENT_LAYER);
  const layers = argumentOf(encoder, ["num_layers"], 2);
  const isInReach = layers?.type === "integer" || decoder?.above("block") === encoder.above("block");
  const deepened =
    decoder && layers && step.built && isInReach
      ? [withArgument(step.built.path, decoder, "num_layers", 2, layers.text)]
      : [];
  const cut = (await failingExpression(situation)).flatMap(({ path, operands }) => {
    const [state, cell] = operands.slice(1);
    const last = `[-${wanted}:]`;
    if (!state) return [];
    if (cell) return [[suffixed(path, state, last), suffixed(path, cell, last)]];
    const both = `tuple(part${last} for part in ${state.text})`;
    return [[message.includes("hidden[") ? replace(path, state, both) : suffixed(path, state, last)]];
  });
  return [deepened, ...cut]
    .filter(({ length }) => length > 0)
    .map((splices, index) => ({ splices, cost: COST.mends + index }));
}

export const recurrentOutputs: Strategy = async (situation) => {
  if (situation.problem.observation) return [];
  const found = await nodesOnTheWay(situation);
  const isAboutPairs = /tuple|unpack|return_types/.test(situation.trace.failure?.message ?? "");
  const pairs = found.flatMap(unpacked).filter(({ cost }) => isAboutPairs || cost < COST.carries);
  return [...pairs, ...found.flatMap((each) => lastState(each, situation)), ...(await stateOfFewerLayers(situation))];
};
