import { argumentsOf } from "../../../python/call-arguments.ts";
import type { Site } from "../../../trace/protocol.ts";
import { callsAt, faultOf, lossCallAt } from "../../faults.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../../strategy.ts";
import { calleeOf, type FileNode, only, operandsOf, removedStatement, replace, suffixed } from "../../syntax.ts";

/** The same loss for the other kind of input, as a function and as a class. */
const COUNTERPARTS: Record<string, Record<string, string>> = {
  logits: { nll_loss: "cross_entropy", NLLLoss: "CrossEntropyLoss" },
  sigmoid: { binary_cross_entropy_with_logits: "binary_cross_entropy", BCEWithLogitsLoss: "BCELoss" },
};
const BACK_TO_SCORES: Record<string, string> = {
  softmax: ".clamp_min(1e-12).log()",
  sigmoid: ".logit(1e-7)",
  logits: ".log_softmax(1)",
};

function renamed({ path, node }: FileNode, name: string): FileSplice[] {
  const callee = node.child("function")?.child("attribute");
  return callee ? [replace(path, callee, name)] : [];
}

/** Takes an activation out of an expression or a list of layers. */
function withoutActivation({ path, node }: FileNode): FileSplice[] {
  if (/^[A-Z]/.test(calleeOf(node))) {
    const siblings = node.parent?.type === "argument_list" ? node.parent.children : [];
    const previous = siblings[siblings.indexOf(node) - 1];
    return previous ? [{ path, start: previous.end, end: node.end, text: "" }] : [];
  }
  const { tensor } = operandsOf(node);
  const isNoOp = node.parent?.type === "assignment" && node.parent.child("left")?.text === tensor?.text;
  return !tensor ? [] : [isNoOp ? removedStatement(path, node) : replace(path, node, tensor.text)];
}

async function activationAt(situation: Situation, sites: readonly Site[], name: string): Promise<FileNode | undefined> {
  const found = await Promise.all(sites.map((site) => callsAt(situation, site, new RegExp(`^${name}$`, "i"))));
  return only(found.findLast((calls) => calls.length > 0) ?? []);
}

/** The calls of a loss on its line; or else, since it may be an object, the one that makes it. */
async function lossesNamed(situation: Situation, site: Site | undefined, names: string[]): Promise<FileNode[]> {
  const here = await callsAt(situation, site, new RegExp(`^(${names.join("|")})$`));
  if (here.length > 0 || !site) return here;
  const nodes = (await situation.draft.module(site.path))?.descendants() ?? [];
  const node = only(nodes.filter((each) => /^[A-Z]/.test(calleeOf(each)) && names.includes(calleeOf(each))));
  return node ? [{ path: site.path, node }] : [];
}

/** An activation that came along with new layers, in a change that never speaks of probabilities, was not the point. */
async function isIncidental({ changes, draft }: Situation, { path }: FileNode): Promise<boolean> {
  const addsLayers = changes.lines.some(
    (line) => line.path === path && line.pieces.some(({ text }) => /Linear|Conv\dd|Norm|Dropout/.test(text)),
  );
  const touched = [...changes.lines, ...changes.removed];
  const wasMoved = touched.some(({ old }) => /sigmoid|softmax/i.test(old ?? ""));
  const texts = await Promise.all([...new Set(touched.map((line) => line.path))].map((each) => draft.text(each)));
  return addsLayers && !wasMoved && !texts.some((text) => /probab|\bprobs?\b|confiden/i.test(text));
}

/** Whichever of the model's output and the loss the change chose is kept, and the other one follows. */
export const matchLossInput: Strategy = async (situation) => {
  const fault = faultOf(situation, "squashed");
  if (!fault) return [];
  const { op = "", madeBy = "", madeAt = [], built } = fault;
  const site = fault.site ?? fault.sites[0];
  const wrote = (place: Site | null | undefined, pattern: RegExp): boolean =>
    !!place && !!situation.changes.at(place)?.pieces.some(({ text }) => pattern.test(text));
  const activation = await activationAt(situation, madeAt, madeBy);
  const isActivationNew = madeAt.some((place) => wrote(place, new RegExp(madeBy, "i")));
  const isLossNew = [site, built].some(
    (place) => wrote(place, /loss|entropy/i) && situation.changes.at(place as Site)?.old,
  );
  const isBeside = madeAt.some(({ path, line }) => path === site?.path && line === site.line);
  const wantsLogs = /^(nll_loss|kl_div|ctc_loss)$/.test(op);
  const propose = (splices: FileSplice[], cost: number): Candidate[] => (splices.length ? [{ splices, cost }] : []);

  if (/^(log_)?softmax$|^sigmoid$/.test(op)) {
    const second = only(await callsAt(situation, site, new RegExp(`^${op}$`)));
    if (second && op === "log_softmax" && isActivationNew && !isBeside) {
      const { tensor } = operandsOf(second.node);
      return propose(
        tensor ? [replace(second.path, second.node, `${tensor.text}${BACK_TO_SCORES.softmax}`)] : [],
        COST.carries,
      );
    }
    const spare = op === "log_softmax" ? activation : second;
    return propose(spare ? withoutActivation(spare) : [], COST.carries);
  }
  if (activation && (isBeside || (isLossNew && !isActivationNew))) {
    const asLog = /^[A-Z]/.test(calleeOf(activation.node)) ? "LogSoftmax" : "log_softmax";
    if (wantsLogs) return propose(madeBy === "softmax" ? renamed(activation, asLog) : [], COST.carries);
    return propose(withoutActivation(activation), COST.carries);
  }
  if ((madeBy === "sigmoid") !== /logits|multilabel/.test(op)) return [];
  const names = COUNTERPARTS[madeBy] ?? {};
  const named = await lossesNamed(situation, site, Object.keys(names));
  const isSlip = activation && isActivationNew && !wantsLogs && (await isIncidental(situation, activation));
  // A patch to a loss that never ran could not be seen to work.
  if (fault.site) return propose(isSlip ? withoutActivation(activation) : [], COST.carries);
  const loss = await lossCallAt(situation, site);
  const scores = loss && argumentsOf(loss.node).positional[0];
  return [
    ...propose(isSlip ? withoutActivation(activation) : [], COST.carries - 1),
    ...propose(isLossNew ? [] : named.flatMap((call) => renamed(call, names[calleeOf(call.node)] ?? "")), COST.carries),
    ...propose(
      scores && op !== "ctc_loss" ? [suffixed(loss.path, scores, BACK_TO_SCORES[madeBy] ?? "")] : [],
      COST.mends,
    ),
  ];
};
