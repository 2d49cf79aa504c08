/** Brings an upsampled map to the size of its skip connection, where halving an odd size lost or gained a row. */
import { COST, type Strategy } from "../../strategy.ts";
import { replace } from "../../syntax.ts";
import { joinedAt, unequalSides } from "./joins.ts";
import { ENLARGES } from "./sliding.ts";
import { jaxIn, lastCall, opsIn } from "./syntax.ts";

export const resizeToJoin: Strategy = async (situation) => {
  const [small = 0, large = 0] = unequalSides(situation) ?? [];
  const { site, inputs = [] } = situation.trace.failure?.step ?? {};
  const enlarged = lastCall(situation).findLast(({ op }) => ENLARGES.test(op) || op === "resize")?.output?.shape;
  const index = inputs.findIndex((shape) => shape.slice(1, -1).join() === enlarged?.slice(1, -1).join());
  const operands = site && large - small === 1 && index >= 0 ? await joinedAt(situation) : [];
  const [map, skip] = [operands[index], operands[1 - index]];
  if (!site || !map || !skip || !enlarged || skip.descendants().some(({ type }) => type === "call")) return [];
  const ops = opsIn(map.source);
  const [x, size] = [map.text, `${skip.text}.shape`];
  const isNamed = map.type === "identifier";
  const text =
    ops && enlarged.length === 4
      ? `${ops}.image.resize(${x}, ${size}[1:3])`
      : isNamed && jaxIn(map.source)
        ? `jax.image.resize(${x}, (*${size}[:-1], ${x}.shape[-1]), "nearest")`
        : isNamed && ops && enlarged.length === 3
          ? enlarged[1] === large
            ? `${x}[:, : ${size}[1]]`
            : `${ops}.pad(${x}, ((0, 0), (0, ${size}[1] - ${x}.shape[1]), (0, 0)))`
          : undefined;
  return text ? [{ splices: [replace(site.path, map, text)], cost: COST.mends + 2 }] : [];
};
