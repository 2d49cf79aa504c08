/** Brings an upsampled map to the size of its skip connection, where halving an odd size lost or gained a row. */
import { argumentOf } from "../../../python/call-arguments.ts";
import { replace } from "../../../python/edits.ts";
import { parametersOf } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { resultsOf, statementOf } from "../../../python/statements.ts";
import type { FrameworkName } from "../../../select/frameworks.ts";
import { failingOperations } from "../../failing.ts";
import type { Situation } from "../../situation.ts";
import type { Proposed, Strategy } from "../../strategy.ts";
import { unequalSides } from "./layer.ts";

const RESIZES: Record<FrameworkName, (map: PlainNode, skip: string) => string> = {
  pytorch: (map, skip) => `${spell(map, "torch.nn.functional.interpolate")}(${map.text}, size=${skip}.shape[2:])`,
  keras: (map, skip) => `${spell(map, "keras.ops.image.resize")}(${map.text}, ${skip}.shape[1:3])`,
  jax: (map, skip) =>
    `${spell(map, "jax.image.resize")}(${map.text}, (*${skip}.shape[:-1], ${map.text}.shape[-1]), "nearest")`,
};

/** The `scale_factor` of an interpolation in the same statement or the one before. */
function factorBefore(map: PlainNode): PlainNode | undefined {
  const statement = statementOf(map);
  const near = [statement.parent?.children.findLast(({ end }) => end <= statement.start), statement];
  const factors = near
    .flatMap((each) => each?.find("call") ?? [])
    .map((call) => argumentOf(call, "scale_factor")?.parent);
  return factors.findLast((node) => node && node.end <= map.end);
}

/** A dense prediction goes back to its input's resolution, where a new stride left it smaller. */
function toInput(situation: Situation): Proposed {
  const { problem, trace, step } = situation;
  const before = problem.comparison.base?.traces.find(({ outputs }) => outputs.length > 0);
  const [input = [], output = []] = [before?.inputs[0]?.shape, before?.outputs[0]?.shape];
  const factor = (input[2] ?? 0) / (step?.inputs[0]?.[2] ?? 0);
  const wasDense = input.length === 4 && `${input.slice(2)}` === `${output.slice(2)}`;
  const forward = situation
    .nodesAt(trace.steps.findLast(({ layer }) => layer !== undefined)?.site)[0]
    ?.above("function_definition");
  const [value, name] = [resultsOf(forward).at(-1), parametersOf(forward)[1]];
  if (trace.failure?.phase !== "caller" || !wasDense || !Number.isInteger(factor) || factor < 2 || !value)
    return undefined;
  const isReassigned = forward?.find("assignment").some((node) => node.child("left")?.text === name);
  const size = isReassigned ? `scale_factor=${factor}` : `size=${name}.shape[2:]`;
  return replace(value, `${spell(value, "torch.nn.functional.interpolate")}(${value.text}, ${size}, mode="bilinear")`);
}

export const resizeToSkip: Strategy = {
  id: "resize-to-skip",
  handles: ["crash"],
  tier: "mends",
  examples: {
    step: `self.head = nn.Linear(7, 2)
      h = x[:, None, <<1:|:>>]
      up = F.interpolate(F.avg_pool1d(h, 2), <<scale_factor=2|scale_factor=2|size=h.shape[2:]>>)
      return self.head(x) * (up + h).mean(2)`,
  },
  propose(situation) {
    const { step, steps, problem } = situation;
    const { name } = problem.comparison.target.framework;
    const [small = 0, large = 0] = unequalSides(situation) ?? [];
    const enlarged = steps.findLast(
      ({ op }) => /transpose(\dd)?$|interpolate|upsampl|resize/i.test(op) && op !== "transpose",
    );
    if (!enlarged || large - small !== 1) return name === "pytorch" ? [toInput(situation)] : [];
    const side = name === "pytorch" ? small : enlarged.output?.shape[1];
    const index = step?.inputs[0]?.slice(name === "pytorch" ? 2 : 1).some((size) => size === side) ? 0 : 1;
    return failingOperations(situation).flatMap(({ operands }) => {
      const [map, other] = [operands[index], operands[1 - index]];
      const skip = other?.text.replace(/\.pop\(\)$/, "[-1]");
      if (!map || !other || !skip || skip.includes("(")) return [];
      const scaled = factorBefore(map);
      const isStillThere = skip === other.text || map.start < other.start;
      return [
        scaled && replace(scaled, `size=${skip}.shape[2:]`),
        isStillThere ? replace(map, RESIZES[name](map, skip)) : undefined,
      ];
    });
  },
};
