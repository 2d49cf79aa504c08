/** Supplies what a new layer's call left out: its input, the values that attention reads, a keyword or a random stream. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { COST, type FileSplice, type Situation, type Strategy } from "../../strategy.ts";
import { appended, calleeOf, keywordOf, replace, statementOf, suffixed, withArgument } from "../../syntax.ts";
import { statementAt } from "./syntax.ts";

const GETS_A_LAYER = /Only input tensors may be passed|Inputs to a layer should be tensors|must be KerasTensors/;
const targetOf = (statement: PlainNode | undefined): PlainNode | undefined => statement?.children[0]?.child("left");

/** `x = Dropout(0.1)`, with no `(x)`. */
async function uncalledLayers(situation: Situation, message: string): Promise<FileSplice[]> {
  const found: FileSplice[] = [];
  for (const line of situation.changes.lines.slice(0, 60)) {
    const layer = (await statementAt(situation, line)).find(
      (node) => node.field === "right" && /^[A-Z]/.test(calleeOf(node)),
    );
    if (!layer || layer.child("function")?.type === "call" || !message.includes(calleeOf(layer))) continue;
    const statement = statementOf(layer);
    const input = targetOf(statement.parent?.children.findLast(({ end }) => end <= statement.start));
    if (input?.type === "identifier") found.push(suffixed(line.path, layer, `(${input.text})`));
  }
  return found;
}

/** Self-attention reads the sequence that asks. */
async function selfAttention(situation: Situation): Promise<FileSplice[]> {
  const site = situation.trace.failure?.frames.at(-1);
  return (await statementAt(situation, site)).flatMap((call) => {
    const [list, [query, ...others]] = [call.child("arguments"), argumentsOf(call).positional];
    const attends = /att(entio)?n?|mha/i.test(call.child("function")?.text ?? "");
    if (!site || !list || !attends || query?.type !== "identifier" || others.length > 0) return [];
    return [{ path: site.path, start: query.end, end: query.end, text: `, ${query.text}` }];
  });
}

/** Only a key that the function is handed differs from one step to the next. */
async function randomStream(situation: Situation, stream: string): Promise<FileSplice[]> {
  for (const site of situation.trace.failure?.frames ?? []) {
    const call = (await statementAt(situation, site)).find((node) => /^apply(_fn)?$/.test(calleeOf(node)));
    for (let scope = call?.above("function_definition"); call && scope; scope = scope.above("function_definition")) {
      const names = scope.child("parameters")?.children.map(({ text }) => /\w+/.exec(text)?.[0] ?? "");
      const key = names?.find((name) => /(^|_)(p?rng|key)$/.test(name));
      const [given, entry] = [keywordOf(call, "rngs"), `"${stream}": ${key}`];
      if (key && !given) return [withArgument(site.path, call, "rngs", -1, `{${entry}}`)];
      if (key && given?.type === "dictionary") return [appended(site.path, given, entry)];
    }
  }
  return [];
}

/** Keras 2 took a weight's name first. */
async function namedWeights({ trace, draft }: Situation): Promise<FileSplice[][]> {
  const path = trace.failure?.frames.at(-1)?.path;
  const calls = path ? (await draft.module(path))?.descendants().filter((node) => calleeOf(node) === "add_weight") : [];
  const splices = (calls ?? []).flatMap((call) => {
    const [name, shape, ...others] = argumentsOf(call).positional;
    if (!path || name?.type !== "string" || others.length > 0) return [];
    return [replace(path, name, `name=${name.text}`), ...(shape ? [replace(path, shape, `shape=${shape.text}`)] : [])];
  });
  return splices.length > 0 ? [splices] : [];
}

export const completeCall: Strategy = async (situation) => {
  const { message = "" } = situation.trace.failure ?? {};
  const stream = /needs PRNG for "(\w+)"/.exec(message)?.[1];
  const splices = [
    ...(GETS_A_LAYER.test(message) ? await uncalledLayers(situation, message) : []),
    ...(/missing .*argument: 'value'/.test(message) ? await selfAttention(situation) : []),
    ...(stream ? await randomStream(situation, stream) : []),
  ];
  const named = /add_weight|multiple values for argument 'shape'/.test(message) ? await namedWeights(situation) : [];
  return [...splices.map((splice) => [splice]), ...named].map((group) => ({ splices: group, cost: COST.carries }));
};
