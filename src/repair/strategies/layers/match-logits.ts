/** Makes a loss's `from_logits` and the last layer's activation agree. The one that the change chose is kept. */

import type { Site } from "../../../trace/protocol.ts";
import { faultOf } from "../../faults.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, replace, withArgument } from "../../syntax.ts";
import { kerasIn, rewrote, statementAt } from "./syntax.ts";

const LOSS_CLASSES: Record<string, string> = {
  sparse_categorical_crossentropy: "SparseCategoricalCrossentropy",
  categorical_crossentropy: "CategoricalCrossentropy",
  binary_crossentropy: "BinaryCrossentropy",
};

/** One unit gives the chance of the second class through a sigmoid. */
async function sigmoidFor(situation: Situation, site: Site | undefined): Promise<Candidate[]> {
  return (await statementAt(situation, site)).flatMap((node) =>
    site && /^(string|identifier)$/.test(node.type) && /^["']?softmax["']?$/.test(node.text)
      ? [{ splices: [replace(site.path, node, node.text.replace("softmax", "sigmoid"))], cost: COST.carries }]
      : [],
  );
}

export const matchLogits: Strategy = async (situation) => {
  const alone = faultOf(situation, "one-unit");
  if (alone) return sigmoidFor(situation, alone.sites[0]);
  const fault = faultOf(situation, "from-logits");
  const { site, built, op = "", madeBy } = fault ?? {};
  if (!site) return [];
  const getsLogits = madeBy === "logits";
  const nodes = await statementAt(situation, site);
  const loss = nodes.find((node) => calleeOf(node) === LOSS_CLASSES[op] || node.text.slice(1, -1) === op);
  const layer = (await statementAt(situation, built)).findLast((node) => /^(Dense|Conv\dD)$/.test(calleeOf(node)));
  if (!loss) return [];

  const isLossChosen = !!situation.problem.base && rewrote(situation, site.path, loss, /logits|entropy|True|False/i);
  if (isLossChosen && layer && built && !rewrote(situation, built.path, layer, /activation|softmax|sigmoid/)) {
    const activation = getsLogits ? (op.includes("binary") ? '"sigmoid"' : '"softmax"') : "None";
    const position = calleeOf(layer) === "Dense" ? 1 : -1;
    return [{ splices: [withArgument(built.path, layer, "activation", position, activation)], cost: COST.carries }];
  }
  if (loss.type === "call") {
    const position = argumentOf(loss, ["from_logits"], 0) ? 0 : -1;
    const flag = withArgument(site.path, loss, "from_logits", position, getsLogits ? "True" : "False");
    return [{ splices: [flag], cost: COST.carries }];
  }
  const keras = kerasIn(loss.source);
  const text = `${keras}.losses.${LOSS_CLASSES[op]}(from_logits=True)`;
  return keras && getsLogits ? [{ splices: [replace(site.path, loss, text)], cost: COST.carries }] : [];
};
