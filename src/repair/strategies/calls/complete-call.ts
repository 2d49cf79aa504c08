/** Supplies what a new layer's call left out: its input, a setting that its function receives, or a random stream. */
import { argumentOf, calledName } from "../../../python/call-arguments.ts";
import { appendItem, suffixed, withArgument } from "../../../python/edits.ts";
import { parametersOf } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { statementOf, targetOf } from "../../../python/statements.ts";
import { suggests } from "../../../python/vocabulary.ts";
import type { Situation } from "../../situation.ts";
import type { Proposed, Strategy } from "../../strategy.ts";

function parametersAround(node: PlainNode): string[] {
  const scope = node.above("function_definition");
  return scope ? [...parametersOf(scope), ...parametersAround(scope)] : [];
}

/** `x = Dropout(0.1)`, with no `(x)`. */
function uncalledLayers(situation: Situation): Proposed[] {
  const classes = situation.fact("got-layer")?.classes ?? [];
  const layers = situation.changedNodes("call").filter((call) => targetOf(call) && classes.includes(calledName(call)));
  return layers.map((layer) => {
    const statement = statementOf(layer);
    const input = statement.parent?.children.findLast(({ end }) => end <= statement.start)?.children[0]?.child("left");
    return input && suffixed(layer, `(${input.text})`);
  });
}

function missingSetting(situation: Situation): Proposed {
  const { step, sites } = situation;
  const name = situation.fact("missing-argument")?.name;
  const call = situation.callFrom(step?.leaf ? step.built : sites[0], /^[A-Z]/);
  if (!name || !call || argumentOf(call, name)) return undefined;
  const parameters = parametersAround(call);
  const training = parameters.find((each) => suggests(each, "trainingFlag"));
  const mode = training ? `not ${training}` : parameters.find((each) => each === "deterministic");
  const value = parameters.includes(name) ? name : /^(deterministic|use_running_average)$/.test(name) && mode;
  return value ? withArgument(call, name, value) : undefined;
}

/** Only a key that the function is handed differs from one step to the next. */
function missingStream(situation: Situation): Proposed[] {
  const name = situation.fact("missing-stream")?.name;
  return situation.sites
    .flatMap((site) => (name ? situation.callsAt(site, /^apply(_fn)?$/) : []))
    .map((call) => {
      const [key, given] = [
        parametersAround(call).find((each) => suggests(each, "randomKey")),
        argumentOf(call, "rngs"),
      ];
      return !key
        ? undefined
        : given
          ? appendItem(given, `"${name}": ${key}`)
          : withArgument(call, "rngs", `{"${name}": ${key}}`);
    });
}

export const completeCall: Strategy = {
  id: "complete-call",
  frameworks: ["keras", "jax"],
  handles: ["got-layer", "missing-argument", "missing-stream"],
  tier: "carries",
  examples: {
    jax: `class Net(linen.Module):
          @linen.compact
          def __call__(self, x, train):
              <<|x = linen.Dropout(0.1)(x)|x = linen.Dropout(0.1, deterministic=not train)(x)>>
              return linen.Dense(2)(x)
      ---
      Net().init(jax.random.key(0), x, False)`,
  },
  propose: (situation) => [...uncalledLayers(situation), missingSetting(situation), ...missingStream(situation)],
};
