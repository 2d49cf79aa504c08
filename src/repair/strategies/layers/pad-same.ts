/** Pads a convolution or a pool that the change added or edited, and that loses a border which the rest expects. */
import { counterparts } from "../../../diagnose/evidence.ts";
import { ancestry } from "../../../diagnose/sizes.ts";
import { type Candidate, COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { ENLARGES, Sliding } from "./sliding.ts";
import { lastCall } from "./syntax.ts";

const MOST_LAYERS = 4;

export const padSame: Strategy = async (situation) => {
  const { mismatch, changes, problem, trace } = situation;
  const history = mismatch ? [mismatch.expected, mismatch.actual].flatMap(ancestry) : [];
  const isTooSmall = /negative|output size|zero/i.test(trace.failure?.message ?? "");
  if (!isTooSmall && !history.some(({ label }) => /Conv|[Pp]ool/.test(label ?? ""))) return [];
  const steps = lastCall(situation);
  const before = counterparts(problem.base?.steps ?? [], steps);
  const splices = new Map<string, FileSplice>();
  let isMeant = false;
  for (const [index, step] of steps.entries()) {
    const line = step.leaf && step.built ? changes.at(step.built) : undefined;
    const layer = line && !step.op.startsWith("UpSampling") ? await Sliding.of(situation, step) : undefined;
    if (!layer || !line) continue;
    const [padding, [from, to]] = [layer.get("padding"), layer.sides];
    const padded = ENLARGES.test(layer.kind) ? from * layer.scale : Math.ceil(from / layer.scale);
    const lostItBefore = line.old !== undefined && before[index]?.output?.shape[1] === to;
    if (to === padded || lostItBefore || (padding && !/valid/i.test(padding.text))) continue;
    // A padding that the change spelled out in an old layer is meant, unless nothing else can follow it.
    isMeant ||= !!padding && line.old !== undefined && line.pieces.some(({ text }) => /valid/i.test(text));
    const text = padding?.text.replace("valid", "same").replace("VALID", "SAME") ?? '"same"';
    splices.set(`${line.path}:${layer.call.start}`, layer.set("padding", text));
  }
  const all = [...splices.values()];
  const groups = all.length > 1 ? [all, ...all.slice(-MOST_LAYERS).map((splice) => [splice])] : [all];
  return groups.flatMap((group, rank): Candidate[] =>
    group.length > 0 ? [{ splices: group, cost: (isMeant ? COST.undoes - 5 : COST.carries - 1) + rank / 10 }] : [],
  );
};
