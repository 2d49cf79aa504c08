import { callsAt, faultOf, nodesAt } from "../../faults.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../../strategy.ts";
import { only, operandsOf, replace, statementOf } from "../../syntax.ts";

async function withoutCut(situation: Situation): Promise<FileSplice[]> {
  const { op, site } = faultOf(situation, "cut") ?? {};
  const calls = await callsAt(
    situation,
    site,
    /^(detach|item)$/.test(op ?? "") ? new RegExp(`^${op}$`) : /^(as_)?tensor$/,
  );
  const reads = (await nodesAt(situation, site, "attribute")).filter(({ node }) => node.text.endsWith(".data"));
  return (op === "data" ? reads : calls).flatMap(({ path, node }) => {
    const kept = op === "data" ? node.child("object") : operandsOf(node).tensor;
    return kept ? [replace(path, node, kept.type === "list" ? `torch.stack(${kept.text})` : kept.text)] : [];
  });
}

/** `self.norm(x)` as a statement of its own. */
async function withResultKept(situation: Situation): Promise<FileSplice[]> {
  const calls = await nodesAt(situation, faultOf(situation, "discarded")?.site, "call");
  return calls.flatMap(({ path, node }) => {
    const { tensor, rest } = operandsOf(node);
    const isBare = statementOf(node).text === node.text && tensor?.type === "identifier" && rest.length === 0;
    return isBare ? [replace(path, node, `${tensor.text} = ${node.text}`)] : [];
  });
}

/** `norm1` called twice, and `norm2` never. */
async function withSiblingCalled(situation: Situation): Promise<FileSplice[]> {
  const { name = "", defined } = faultOf(situation, "unused") ?? {};
  const [, stem, number] = /^(.*?)(\d+)$/.exec(name) ?? [];
  const [assignment] = await nodesAt(situation, defined, "assignment");
  const calls = assignment?.node.above("class_definition")?.descendants() ?? [];
  const callsOf = (offset: number) =>
    calls.filter(({ field, text }) => field === "function" && text === `self.${stem}${Number(number) + offset}`);
  const twice = only([-1, 1].filter((offset) => callsOf(offset).length === 2));
  const wrong = twice && callsOf(twice)[twice < 0 ? 1 : 0];
  // Calls that are nested run in another order than they are written in.
  const isInOrder = twice && new Set(callsOf(twice).map(statementOf)).size === 2;
  return assignment && wrong && isInOrder ? [replace(assignment.path, wrong, `self.${name}`)] : [];
}

export const reconnectGradient: Strategy = async (situation) => {
  const found = await Promise.all([withoutCut, withResultKept, withSiblingCalled].map((find) => find(situation)));
  return found.flat().map((splice): Candidate => ({ splices: [splice], cost: COST.mends }));
};
