/** Replaces NumPy's function, which cannot take a traced array, by that of `jax.numpy`. */

import { COST, type Strategy } from "../../strategy.ts";
import { replace } from "../../syntax.ts";
import { statementAt } from "./syntax.ts";

export const useTracedOps: Strategy = async (situation) => {
  const { type, frames = [] } = situation.trace.failure ?? {};
  const site = type === "TracerArrayConversionError" ? frames.at(-1) : undefined;
  const text = site ? await situation.draft.text(site.path) : "";
  const traced = /^(?:import jax\.numpy|from jax import numpy) as (\w+)/m.exec(text)?.[1];
  const splices = (await statementAt(situation, site)).flatMap((node) => {
    const library = node.type === "call" ? node.child("function")?.child("object") : undefined;
    return site && traced && library && /^(o?np|numpy)$/.test(library.text)
      ? [replace(site.path, library, traced)]
      : [];
  });
  return splices.length > 0 ? [{ splices, cost: COST.carries }] : [];
};
