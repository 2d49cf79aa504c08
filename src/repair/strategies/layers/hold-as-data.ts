/** NNX takes layers in a plain list or dictionary for static settings, and refuses them. */
import { COST, type Strategy } from "../../strategy.ts";
import { replace } from "../../syntax.ts";
import { statementAt } from "./syntax.ts";

export const holdAsData: Strategy = async (situation) => {
  const { message = "", frames = [] } = situation.trace.failure ?? {};
  const [, type, name] =
    /Found (?:data|unexpected \w+) on value of type .*?'(list|tuple|dict)'.*?attribute '(\w+)'/.exec(message) ?? [];
  // A list that starts empty is only found out once the constructor has returned.
  const sites = name
    ? [...frames.slice(-1), ...situation.changes.lines.filter(({ text }) => text.includes(`self.${name}`))]
    : [];
  for (const site of sites) {
    const nodes = await statementAt(situation, site);
    const value = nodes.find((node) => node.child("left")?.text === `self.${name}`)?.child("right");
    const text = `nnx.${type === "dict" ? "Dict" : "List"}(${value?.text})`;
    if (value) return [{ splices: [replace(site.path, value, text)], cost: COST.carries }];
  }
  return [];
};
