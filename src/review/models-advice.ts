/** What a user can write so that a skipped model runs. */
import type { ModelClass } from "../select/plan.ts";
import type { Comparison } from "../trace/compare.ts";
import { keyOf } from "../trace/schedule.ts";

function tomlValue(value: unknown): string {
  return value === undefined || value === null ? '"…"' : JSON.stringify(value).replaceAll(",", ", ");
}

/** The lines to paste into dgr.toml, filled in with what was tried. */
export function configurationFor(model: ModelClass, { head }: Comparison): string {
  const args = Object.entries(head.build.args ?? {}).map(([name, recipe]) => `${name} = ${tomlValue(recipe.value)}`);
  const tried = Object.entries(head.calls[0]?.inputs ?? { x: {} }).map(
    ([name, { shape = [2, 3, 224, 224], dtype, high }]) => {
      const integers = dtype ? `, dtype = ${tomlValue(dtype)}${high ? `, high = ${high}` : ""}` : "";
      return `${name} = { shape = ${tomlValue(shape)}${integers} }`;
    },
  );
  return [
    "To say how it is built and called, adapt these lines in dgr.toml:",
    `[models.${JSON.stringify(keyOf(model))}]`,
    ...(args.length > 0 ? [`args = { ${args.join(", ")} }`] : []),
    // Until it can be built, nothing is known of its inputs.
    ...(head.calls.length > 0 || args.length === 0 ? [`inputs = { ${tried.join(", ")} }`] : []),
  ].join("\n");
}
