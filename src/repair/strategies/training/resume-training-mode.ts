import { lineAt } from "../../../python/plain-tree.ts";
import { faultOf } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { indentOf } from "../../syntax.ts";

/** Starts each turn of the loop in training mode. */
export const resumeTrainingMode: Strategy = async (situation) => {
  const { site, name } = faultOf(situation, "no-train") ?? {};
  const module = site && (await situation.draft.module(site.path));
  const loop = module
    ?.descendants()
    .find(({ type, source, start }) => /^(for|while)_statement$/.test(type) && lineAt(source, start) === site?.line);
  const first = loop?.child("body")?.children[0];
  if (!site || !name || !first) return [];
  const splice = { path: site.path, start: first.start, end: first.start, text: `${name}.train()\n${indentOf(first)}` };
  return [{ splices: [splice], cost: COST.adds }];
};
