import type { Layer, TracedModel } from "../finding/layers.ts";
import { printable } from "../support/printable.ts";

const HEADINGS = ["layer", "operation", "output", "parameters", "defined", "called"];
const NUMBERS = HEADINGS.indexOf("parameters");

const grouped = (count: number): string => count.toLocaleString("en-US");

function table(layers: readonly Layer[], home: string): string[] {
  const place = (at: Layer["called"]): string => (at ? `${at.path === home ? "" : at.path}:${at.line}` : "");
  const cells = layers.map(({ name, operation, shape, parameters, defined, called }) =>
    [
      ...[name, operation, shape ? `[${shape.join(", ")}]` : ""],
      ...[parameters ? grouped(parameters) : "", place(defined), place(called)],
    ].map(printable),
  );
  const rows = [HEADINGS, ...cells];
  const widths = HEADINGS.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const padded = (cell: string, column: number): string =>
    column === NUMBERS ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

function modelLines({ name, path, status, reason, inputsFrom, parameters, layers, failure }: TracedModel): string[] {
  const ending =
    failure && status === "failed"
      ? [`fails${failure.at ? ` at ${failure.at.path}:${failure.at.line}` : ""}: ${failure.message}`]
      : [];
  const body = [
    ...(layers.length > 0 ? table(layers, path) : []),
    ...(status === "passed" ? [`${grouped(parameters)} parameters in these layers`] : []),
    ...[...ending, ...(reason ? [`skipped: ${reason}`] : [])].flatMap((text) => text.split("\n")).map(printable),
  ];
  return [
    printable(`${name} in ${path}${inputsFrom ? `, inputs ${inputsFrom}` : ""}`),
    ...body.map((line) => `  ${line}`),
  ];
}

export function renderLayers(models: readonly TracedModel[]): string {
  return models.map((model) => `${modelLines(model).join("\n")}\n`).join("\n");
}
