/** Takes the right part of what a recurrent or attention layer returns. */
import { argumentOf, calledName } from "../../../python/call-arguments.ts";
import { replace, suffixed, withArgument } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { targetOf } from "../../../python/statements.ts";
import type { Step } from "../../../trace/protocol.ts";
import { failingOperations, nodesOnTheWay } from "../../failing.ts";
import type { Situation } from "../../situation.ts";
import { inTier, type Proposed, type Strategy } from "../../strategy.ts";

const RECURRENT = /^(lstm|gru|rnn_\w+)$/;
const RETURNS_A_PAIR = /^(lstm|gru|rnn_\w+|multi_head_attention_forward|max|min)$/;

function unpacked(call: PlainNode, steps: Step[], situation: Situation): Proposed {
  const step = steps.find(({ op }) => RETURNS_A_PAIR.test(op));
  if (!step || ![step.op, step.layer?.split(".").at(-1)].includes(calledName(call))) return undefined;
  const target = targetOf(call);
  const state = target?.is("identifier") ? undefined : target?.children[1];
  if (!state) {
    const first = target?.is("identifier") ? replace(target, `${target.text}, _`) : suffixed(call, "[0]");
    return situation.fact("got-tuple") && inTier("carries", first);
  }
  // An LSTM's state is a pair, and a GRU's is not.
  const isPair = state.is("tuple_pattern");
  const text = isPair ? (state.children[0]?.text ?? "_") : `(${state.text}, _)`;
  return isPair === (step.op === "lstm") ? undefined : inTier("exact", replace(state, text));
}

/** The final state has a row for each layer and direction. */
function lastState(node: PlainNode, { mismatch, trace }: Situation): Proposed {
  const state =
    node.is("call", "subscript") &&
    /^(\w+)(\[-1\]|\[0\]|\.squeeze\(0\))$/.exec(node.text.replace(/\s|,\s*(?=\))/g, ""))?.[1];
  const run = trace.steps.findLast(({ op }) => RECURRENT.test(op));
  if (!state || !run) return undefined;
  const width = run.inputs.slice(1).find(({ length }) => length === 3)?.[2] ?? 0;
  const wantsBoth =
    run.output?.shape.at(-1) === 2 * width && (!mismatch || mismatch.expected.value === 2 * mismatch.actual.value);
  const text = wantsBoth ? `${spell(node, "torch.cat")}([${state}[-2], ${state}[-1]], dim=-1)` : `${state}[-1]`;
  return wantsBoth || node.is("call") ? inTier("exact", replace(node, text)) : undefined;
}

/** An encoder got more layers than the decoder that starts from its state. */
function stateOfFewerLayers(situation: Situation): Proposed[] {
  const rows = situation.fact("initial-state");
  const source = situation.trace.steps.findLast(({ op, inputs }) => RECURRENT.test(op) && inputs.length > 0);
  const [encoder, decoder] = [source, situation.step].map((step) =>
    situation.callFrom(step?.built, /^(LSTM|GRU|RNN)$/),
  );
  if (!rows || !encoder || rows.actual <= rows.expected || argumentOf(encoder, "bidirectional")) return [];
  const layers = argumentOf(encoder, "num_layers", 2);
  const isInReach = layers?.is("integer") || decoder?.above("block") === encoder.above("block");
  const last = `[-${rows.expected}:]`;
  const cuts = failingOperations(situation).map(({ operands: [, ...states] }) =>
    states.map((state) =>
      rows.isPair && states.length === 1
        ? replace(state, `tuple(part${last} for part in ${state.text})`)
        : suffixed(state, last),
    ),
  );
  return [decoder && layers && isInReach ? withArgument(decoder, "num_layers", layers.text, 2) : undefined, ...cuts];
}

export const recurrentOutputs: Strategy = {
  id: "recurrent-outputs",
  frameworks: ["pytorch"],
  handles: ["crash"],
  tier: "mends",
  examples: {
    module: "self.rnn = nn.GRU(6, 10, batch_first=True)\nout<<, _||, _>> = self.rnn(x)\nreturn out.mean(dim=1)",
  },
  propose: (situation) => [
    ...nodesOnTheWay(situation).flatMap(({ node, steps }) => [
      unpacked(node, steps, situation),
      lastState(node, situation),
    ]),
    ...stateOfFewerLayers(situation),
  ],
};
