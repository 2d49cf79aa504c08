import picocolors from "picocolors";
import type { Finding, Fix, Location, ShapeRow, WitnessRecord } from "../finding/finding.ts";
import { type LinesNotRun, WHY_NOT_RUN } from "../finding/lines.ts";
import { placeOf, placeOfEdit } from "../finding/places.ts";
import { OUT_OF_TIME, type Report, ranNothing } from "../finding/report.ts";
import { addTo } from "../support/collections.ts";
import { printable } from "../support/printable.ts";
import { placesOf, ranText, summaryOf, usageText, witnessLines } from "./plain-text.ts";

type Colours = ReturnType<typeof picocolors.createColors>;

const SEVERITY_COLOUR = { error: "red", warning: "yellow", note: "cyan" } as const;
/** Longer lists are cut in the terminal; the JSON report has them whole. */
const LONGEST_LIST = 10;
const LONGEST_WITNESS = 30;

function locationLines(location: Location, label: string | undefined, colours: Colours): string[] {
  const place = `  ${colours.blue("-->")} ${printable(placeOf(location))}${label ? `   ${printable(label)}` : ""}`;
  const source = location.source?.trim();
  return source ? [place, `   ${colours.blue("|")}  ${printable(source)}`] : [place];
}

function shapeTable(shapes: readonly ShapeRow[], colours: Colours): string[] {
  const hasBefore = shapes.some((row) => row.before !== undefined);
  const heading: ShapeRow = { name: "", before: "before", after: hasBefore ? "after" : "shape" };
  const rows = [heading, ...shapes].map(({ name, before = "", after = "", remark = "" }) =>
    (hasBefore ? [name, before, after, remark] : [name, after, remark]).map(printable),
  );
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0)) + 3;
  return rows.map((row, index) => {
    const line = `   ${row.map((cell, column) => cell.padEnd(widthOf(column))).join("")}`.trimEnd();
    return index === 0 ? colours.dim(line) : line;
  });
}

function fixLines({ edits, verifiedBy, strategies, writtenBy }: Fix, colours: Colours): string[] {
  const author = writtenBy ?? strategies?.join(" and ");
  const evidence = ` (${verifiedBy}${author ? `; written by ${author}` : ""})`;
  return edits.flatMap((edit, index) => {
    const { before, after } = edit;
    const indents = [...before, ...after].map((text) => text.search(/\S/)).filter((indent) => indent >= 0);
    const shown = (text: string): string => printable(text.slice(Math.min(...indents)));
    return [
      `  ${colours.bold(index === 0 ? "fix," : "and")} ${printable(`${placeOfEdit(edit)}${index === 0 ? evidence : ""}`)}`,
      ...before.map((text) => colours.red(`  -  ${shown(text)}`)),
      ...after.map((text) => colours.green(`  +  ${shown(text)}`)),
    ];
  });
}

/** The user has their own witnesses and tests already. */
function witnessBlock(witness: WitnessRecord, colours: Colours): string[] {
  const source = witness.writtenBy || witness.origin === "search" ? witness.text.trim().split("\n") : [];
  const rest = source.length - LONGEST_WITNESS;
  const shown =
    rest > 1 ? [...source.slice(0, LONGEST_WITNESS), `… and ${rest} more lines; --repro writes it all`] : source;
  return [
    ...witnessLines(witness).map((line) => `   ${colours.blue("=")}  ${printable(line)}`),
    ...shown.map((line) => `   ${colours.blue("|")}  ${printable(line)}`.trimEnd()),
  ];
}

function findingBlocks(finding: Finding, colours: Colours): string[][] {
  const { severity, rule, message, cause, symptom, details = [], shapes = [], models = [], fix, witness } = finding;
  const isElsewhere = symptom && (symptom.path !== cause.path || symptom.line !== cause.line);
  const causeLabel = isElsewhere ? ["cause", cause.label].filter(Boolean).join(": ") : cause.label;
  const facts = models.length > 1 ? [...details, `affects ${shortList(models).join(", ")}`] : details;
  return [
    [
      colours.bold(`${colours[SEVERITY_COLOUR[severity]](`${severity}[${rule}]`)}: ${printable(message)}`),
      ...locationLines(cause, causeLabel, colours),
      ...(isElsewhere ? locationLines(symptom, symptom.label ?? "fails here", colours) : []),
      ...facts.map((fact) => `   ${colours.blue("=")}  ${printable(fact)}`),
    ],
    shapes.length > 0 ? shapeTable(shapes, colours) : [],
    witness ? witnessBlock(witness, colours) : [],
    fix ? fixLines(fix, colours) : [],
  ];
}

function shortList(items: readonly string[]): string[] {
  const rest = items.length - LONGEST_LIST;
  return rest > 1 ? [...items.slice(0, LONGEST_LIST), `and ${rest} more`] : [...items];
}

const firstOf = ([first, ...others]: string[]): string =>
  others.length > 0 ? `${first} and ${others.length} more` : `${first}`;

/** One entry for each reason, since one missing package can skip a hundred models. */
function skippedLines({ models, skipped }: Report, colours: Colours): string[] {
  const subjects = new Map<string, string[]>();
  const add = (subject: string, reason: string) => addTo(subjects, reason, subject);
  for (const { check, reason } of skipped) add(check, reason);
  for (const { name, path, status, reason = "" } of models)
    if (status === "skipped") add(name === path ? name : `${name} (${path})`, reason);
  const entries = [...subjects].map(([reason, names]) => {
    if (reason === OUT_OF_TIME) return `${colours.yellow("cut off")} ${printable(firstOf(names))}: ${reason}`;
    const lines = reason.trimEnd().split("\n").map(printable).join("\n    ");
    return `${colours.yellow("skipped")} ${printable(shortList(names).join(", "))}: ${lines}`;
  });
  return shortList(entries);
}

function unreachedLines({ lines, unreached }: Report, colours: Colours): string[] {
  const notRun = (each: LinesNotRun): string =>
    `${colours.yellow("not run")} ${printable(placesOf(each))}: ${WHY_NOT_RUN[each.why]}`;
  if (lines) return shortList(lines.notRun.map(notRun));
  const places = unreached.map(
    (place) => placeOf(place) + (place.endLine > place.line && !place.cell ? `-${place.endLine}` : ""),
  );
  return places.length > 0 ? [`${colours.yellow("never ran")} ${printable(shortList(places).join(", "))}`] : [];
}

const CONFINED = {
  landlock: "confined by Landlock",
  bubblewrap: "confined by bubblewrap",
  seatbelt: "confined by Seatbelt",
  none: "not confined",
};

function leadLines({ lines, confinement }: Report): string[] {
  return lines ? [`dgr-hook: ${ranText(lines)}${confinement ? `, ${CONFINED[confinement]}` : ""}`] : [];
}

export function renderTerminal(report: Report, { colour = false } = {}): string {
  const colours = picocolors.createColors(colour);
  const summary = `dgr-hook: ${summaryOf(report)}`;
  const blocks = [
    leadLines(report),
    ...report.findings.flatMap((finding) => findingBlocks(finding, colours)),
    [
      ...skippedLines(report, colours),
      ...unreachedLines(report, colours),
      ...(report.llm ? [`asked ${printable(report.llm.model)}: ${usageText(report.llm)}`] : []),
      ranNothing(report) ? colours.yellow(summary) : summary,
    ],
  ];
  return `${blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join("\n"))
    .join("\n\n")}\n`;
}

/** All but the findings. */
export function renderCoverage(report: Report): string {
  const colours = picocolors.createColors(false);
  const lead = leadLines(report);
  const left = [...skippedLines(report, colours), ...unreachedLines(report, colours)];
  return `${[...lead, ...left, `dgr-hook: ${summaryOf(report)}`].join("\n")}\n`;
}
