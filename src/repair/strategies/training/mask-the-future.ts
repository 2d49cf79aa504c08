import { argumentsOf } from "../../../python/call-arguments.ts";
import { callsAt, faultOf, nodesAt } from "../../faults.ts";
import { asOperand } from "../../size-expressions.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../../strategy.ts";
import {
  argumentOf,
  calleeOf,
  type FileNode,
  keywordOf,
  only,
  operandsOf,
  replace,
  spellingOf,
  suffixed,
  withKeyword,
} from "../../syntax.ts";

const MOST_LINES = 8;

type Fault = NonNullable<ReturnType<typeof faultOf>>;

async function causalAttention(situation: Situation, { site }: Fault): Promise<Candidate[]> {
  const call = only(await callsAt(situation, site, /^scaled_dot_product_attention$/));
  if (!call) return [];
  const mask = keywordOf(call.node, "attn_mask") ?? argumentsOf(call.node).positional[3];
  if (!mask || mask.text === "None") return [{ splices: [withKeyword(call, "is_causal", "True")], cost: COST.mends }];
  // Here True means "attend", the opposite of what `masked_fill` and `MultiheadAttention` take.
  const nodes = call.node.above("function_definition")?.descendants() ?? [];
  const joins = nodes.filter((node) => /assignment$/.test(node.type) && node.child("left")?.text === mask.text);
  // Parts joined by `&` already say what to attend to, so only the triangle is the wrong way round.
  if (joins.some(({ text }) => text.includes("&"))) return [];
  const negated = mask.type === "comparison_operator" ? `~(${mask.text})` : `~${mask.text}`;
  return [{ splices: [replace(call.path, mask, negated.replace(/^~~/, ""))], cost: COST.mends }];
}

/** A triangle on a changed line that is the wrong one, or one diagonal too wide. */
async function triangles(situation: Situation): Promise<Candidate[]> {
  const lines = situation.changes.lines.filter(({ text }) => /\btri[lu]\(/.test(text));
  const calls = (await Promise.all(lines.map((line) => callsAt(situation, line, /^tri[lu]$/)))).flat();
  return calls.flatMap((call) => {
    const isUpper = calleeOf(call.node) === "triu";
    const diagonal = keywordOf(call.node, "diagonal") ?? operandsOf(call.node).rest[0];
    const name = call.node.child("function")?.child("attribute");
    const offset = Number(diagonal?.text ?? 0);
    const narrowed = diagonal && offset > Number(isUpper) ? [replace(call.path, diagonal, isUpper ? "1" : "0")] : [];
    const lower = `${call.node.source.slice(call.node.start, name?.start)}tril(${/^torch\.triu/.test(call.node.text) ? operandsOf(call.node).tensor?.text : ""})`;
    const flipped = name && isUpper && offset <= 1 ? [replace(call.path, call.node, lower)] : [];
    return [...narrowed, ...flipped].map((splice) => ({ splices: [splice], cost: COST.mends + 1 }));
  });
}

/** The call, on a line, of the layer that was made here. */
async function useOf(situation: Situation, { node }: FileNode, site: Fault["site"]): Promise<FileNode | undefined> {
  const name = node.parent?.type === "assignment" ? node.parent.child("left")?.text : undefined;
  return only((await nodesAt(situation, site, "call")).filter((call) => call.node.child("function")?.text === name));
}

/** Pads by the whole reach of the kernel, and cuts off the outputs that lie past the end. */
async function causalConvolution(situation: Situation, { site, built }: Fault): Promise<Candidate[]> {
  const layer = only(await callsAt(situation, built, /^Conv1d$/));
  const use = layer && (await useOf(situation, layer, site));
  if (!layer || !use || !keywordOf(layer.node, "padding") || keywordOf(layer.node, "stride")) return [];
  const kernel = keywordOf(layer.node, "kernel_size") ?? argumentsOf(layer.node).positional[2];
  const dilation = keywordOf(layer.node, "dilation")?.text;
  const input = /\b([a-z_]\w*)\b(?!\s*[(.=])/.exec(argumentsOf(use.node).positional[0]?.text ?? "")?.[1];
  if (!kernel || !input) return [];
  const reach = dilation
    ? `(${kernel.text} - 1) * ${/^[\w.]+$/.test(dilation) ? dilation : `(${dilation})`}`
    : `${kernel.text} - 1`;
  const cut = replace(use.path, use.node, `${use.node.text}[..., : ${input}.size(-1)]`);
  return [{ splices: [withKeyword(layer, "padding", reach), cut], cost: COST.adds }];
}

/** Padding that went on the right, or was cut off on the left. */
async function wrongEnd(situation: Situation): Promise<Candidate[]> {
  const lines = situation.changes.lines.filter(({ text }) => /:\s*\]|pad/i.test(text)).slice(0, MOST_LINES);
  const cuts = (await Promise.all(lines.map((line) => nodesAt(situation, line, "slice")))).flat();
  const pads = (await Promise.all(lines.map((line) => callsAt(situation, line, /^pad$|Pad1d$/)))).flat();
  const moved = [
    ...cuts.flatMap(({ path, node }) => {
      const [first, last] = node.children;
      if (!first || first.start !== node.start || node.parent?.children.at(-1) !== node) return [];
      if (last) return last.text === `-${first.text}` ? [replace(path, node, `: -2 * ${asOperand(first)}`)] : [];
      const kept = first.type === "unary_operator" ? first.children[0]?.text : `-${asOperand(first)}`;
      return [replace(path, node, `: ${kept}`)];
    }),
    ...pads.flatMap(({ path, node }) => {
      const widths = node.descendants().find(({ type }) => type === "tuple" || type === "list")?.children ?? [];
      const [left, right] = widths.slice(-2);
      if (!left || !right || right.text === "0") return [];
      const half = /^(.*) \/\/ 2$/.exec(left.text)?.[1];
      const twice = left.text === right.text ? (half ?? `2 * ${asOperand(left)}`) : `${left.text} + ${right.text}`;
      return [{ path, start: left.start, end: right.end, text: `${left.text === "0" ? right.text : twice}, 0` }];
    }),
  ];
  return moved.map((splice) => ({ splices: [splice], cost: COST.mends + 2 }));
}

/** A norm whose statistics span the whole sequence becomes one over the channels of each step. */
async function normOfEachStep(situation: Situation, { site, built }: Fault): Promise<Candidate[]> {
  const layer = only(await callsAt(situation, built, /^(GroupNorm|InstanceNorm1d)$/));
  const use = layer && (await useOf(situation, layer, site));
  const [input] = use ? argumentsOf(use.node).positional : [];
  const position = Number(!!layer && calleeOf(layer.node) === "GroupNorm");
  const channels = layer && argumentOf(layer.node, ["num_channels", "num_features"], position);
  const nn = layer && spellingOf("nn", layer.node.source);
  if (!layer || !use || !input || !channels || !nn) return [];
  const turned = suffixed(use.path, input, ".transpose(1, 2)").text;
  const splices = [
    replace(layer.path, layer.node, `${nn}.LayerNorm(${channels.text})`),
    replace(use.path, use.node, `${use.node.child("function")?.text}(${turned}).transpose(1, 2)`),
  ];
  return [{ splices, cost: COST.adds }];
}

export const maskTheFuture: Strategy = async (situation) => {
  const fault = faultOf(situation, "future");
  if (!fault) return [];
  const found = [
    causalAttention(situation, fault),
    triangles(situation),
    wrongEnd(situation),
    causalConvolution(situation, fault),
    normOfEachStep(situation, fault),
  ];
  return (await Promise.all(found)).flat();
};
