/** What a user can write so that a skipped model runs. */
import type { ModelClass } from "../../select/plan.ts";
import { isNotebookPath } from "../../source/file-kinds.ts";
import type { Comparison } from "../../trace/compare.ts";
import { keyOf } from "../../trace/coverage.ts";
import type { Run, Value } from "../../trace/protocol.ts";
import { starterFor } from "./starter.ts";

const HARNESS = "checks/harness.py";

function tomlValue(value: unknown): string {
  return value === undefined || value === null ? '"…"' : JSON.stringify(value).replaceAll(",", ", ");
}

function inputLine({ shape, dtype, high, value }: Value): string {
  const integers = dtype ? `, dtype = ${tomlValue(dtype)}${high ? `, high = ${high}` : ""}` : "";
  return value === undefined ? `shape = ${tomlValue(shape ?? ["…"])}${integers}` : `value = ${tomlValue(value)}`;
}

function tomlLines({ build, calls }: Run): string[] {
  const args = Object.entries(build.args ?? {}).map(([name, recipe]) => `${name} = ${tomlValue(recipe.value)}`);
  const tried = Object.entries(calls[0]?.inputs ?? { x: {} }).map(([name, it]) => `${name} = { ${inputLine(it)} }`);
  return [
    ...(args.length > 0 ? [`args = { ${args.join(", ")} }`] : []),
    // Until it can be built, nothing is known of its inputs.
    ...(calls.length > 0 || args.length === 0 ? [`inputs = { ${tried.join(", ")} }`] : []),
  ];
}

/** TOML has no objects and no `None`, and `args` no tensors. */
function needsPython({ build, calls }: Run): boolean {
  const isPlain = ({ value }: Value): boolean => value !== undefined && value !== null;
  const inputs = Object.values(calls[0]?.inputs ?? {});
  return !Object.values(build.args ?? {}).every(isPlain) || !inputs.every((input) => input.shape || isPlain(input));
}

/** The lines to paste, filled in with what was tried. Nothing for a model that has a harness already. */
export function configurationFor(model: ModelClass, { head }: Comparison): string {
  if (head.build.harness) return "";
  const table = `[models.${JSON.stringify(keyOf(model))}]`;
  if (!needsPython(head) || isNotebookPath(model.path)) {
    return ["To say how it is built and called, adapt these lines in dgr.toml:", table, ...tomlLines(head)].join("\n");
  }
  return [
    `To say how it is built and called, adapt this as ${HARNESS}:`,
    starterFor(model, head),
    "and name it in dgr.toml:",
    table,
    `harness = "${HARNESS}:build"`,
  ].join("\n");
}
