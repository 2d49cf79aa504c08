/** Gives a new layer the random streams or the mode that the function around it already receives. */

import { constructionOf } from "../../calls.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { argumentOf, withArgument } from "../../syntax.ts";

const SETTINGS = ["rngs", "deterministic", "use_running_average"];

function valueFor(setting: string, parameters: readonly string[]): string | undefined {
  if (parameters.includes(setting) || setting === "rngs") return parameters.find((name) => name === setting);
  const training = parameters.find((name) => /^(is_)?train(ing)?$/.test(name));
  return training ? `not ${training}` : parameters.find((name) => name === "deterministic");
}

export const passSetting: Strategy = async (situation) => {
  const { step, message = "", frames = [] } = situation.trace.failure ?? {};
  const setting = SETTINGS.find((name) => new RegExp(`["'\`]${name}["'\`]`).test(message));
  const built = step?.leaf ? step.built : frames.at(-1);
  const call = setting && (await constructionOf(situation, { op: "", inputs: [], built }, /^[A-Z]/));
  if (!setting || !built || !call || argumentOf(call, [setting])) return [];
  const parameters = call.above("function_definition")?.child("parameters")?.children ?? [];
  const value = valueFor(
    setting,
    parameters.map(({ text }) => /\w+/.exec(text)?.[0] ?? ""),
  );
  return value ? [{ splices: [withArgument(built.path, call, setting, -1, value)], cost: COST.carries }] : [];
};
