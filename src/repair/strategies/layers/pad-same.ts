/** Pads a convolution or a pool that the change added or edited, and that loses a border which the rest expects. */
import { counterparts } from "../../../diagnose/evidence.ts";
import { ancestry } from "../../../diagnose/sizes.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { constructionOf } from "../../calls.ts";
import { type Candidate, COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, withArgument } from "../../syntax.ts";
import { lastCall } from "./syntax.ts";

const SLIDES = /^(\w*Conv(\dD)?(Transpose)?|(Max|Average|Avg)Pool(ing)?\dD)$/;
const MOST_LAYERS = 4;

/** What the layer makes of a side when it is padded. Nothing can be said where its stride is not a number. */
function paddedSize(call: PlainNode, side: number): number {
  const isPool = calleeOf(call).includes("Pool");
  const given =
    argumentOf(call, ["strides"], isPool ? 1 : 2) ?? (isPool ? argumentOf(call, ["pool_size"], 0) : undefined);
  const stride = given ? Number(/^\(?(\d+)/.exec(given.text)?.[1]) : isPool ? 2 : 1;
  return calleeOf(call).includes("Transpose") ? side * stride : Math.ceil(side / stride);
}

export const padSame: Strategy = async (situation) => {
  const { mismatch, changes, problem, trace } = situation;
  const history = mismatch ? [mismatch.expected, mismatch.actual].flatMap(ancestry) : [];
  const isTooSmall = /negative|output size|zero/i.test(trace.failure?.message ?? "");
  if (!isTooSmall && !history.some(({ label }) => SLIDES.test(label ?? ""))) return [];
  const steps = lastCall(situation);
  const before = counterparts(problem.base?.steps ?? [], steps);
  const splices = new Map<string, FileSplice>();
  for (const [index, step] of steps.entries()) {
    const call = step.leaf && SLIDES.test(step.op) ? await constructionOf(situation, step, SLIDES) : undefined;
    const line = step.built && changes.at(step.built);
    if (!call || !line) continue;
    const padding = argumentOf(call, ["padding"]);
    const [from = 0, to = 0] = [step.inputs[0]?.[1], step.output?.shape[1]];
    const losesBorder = !step.output || to !== paddedSize(call, from);
    const lostItBefore = line.old !== undefined && before[index]?.output?.shape[1] === to;
    // A padding that the change spelled out is meant.
    const isMeant = !!padding && line.pieces.some(({ text }) => /valid/i.test(text));
    if (!losesBorder || lostItBefore || isMeant || (padding && !/valid/i.test(padding.text))) continue;
    const text = padding?.text.replace("valid", "same").replace("VALID", "SAME") ?? '"same"';
    splices.set(`${line.path}:${call.start}`, withArgument(line.path, call, "padding", -1, text));
  }
  const all = [...splices.values()];
  const groups = all.length > 1 ? [all, ...all.slice(-MOST_LAYERS).map((splice) => [splice])] : [all];
  return groups.flatMap((group, rank): Candidate[] =>
    group.length > 0 ? [{ splices: group, cost: COST.carries - 1 + rank / 10 }] : [],
  );
};
