import type { Edit, Finding, Location, ShapeRow, WitnessRecord } from "../../finding/finding.ts";
import { keyOf } from "../identity.ts";
import { showableEdits } from "../patches.ts";
import { bullets, code, fenced, folded, paragraphs, prose, shorten } from "./markdown.ts";

const MAX_SHAPE_ROWS = 30;
const MAX_WITNESS_BYTES = 8000;
const SEVERITY_LABELS = { error: "Error", warning: "Warning", note: "Note" };

export interface FindingView {
  /** The lines that replace those that the comment is on, where they are the whole patch. */
  suggestion?: string[];
  /** Whether the App can commit this patch. */
  canApply: boolean;
  /** Whether it has a thread of its own to reply to. */
  inThread: boolean;
}

export function placeOf({ path, line, endLine, cell }: Omit<Location, "source" | "label">): string {
  if (cell) return `${code(path)}, cell ${cell.index}, line ${cell.line}`;
  return code(`${path}:${line}${endLine > line ? `-${endLine}` : ""}`);
}

export function headline({ severity, rule, message }: Finding): string {
  return `**${SEVERITY_LABELS[severity]}** ${code(rule)}: ${prose(message)}`;
}

function locationLine(role: string, location: Location): string {
  const label = location.label && location.label !== "fails here" ? `: ${prose(location.label)}` : "";
  return `${role} ${placeOf(location)}${label}`;
}

function shapeTable(shapes: readonly ShapeRow[]): string {
  const hasBefore = shapes.some((row) => row.before !== undefined);
  const heading: ShapeRow = { name: "", before: "before", after: hasBefore ? "after" : "shape" };
  // The failure is at the end, so a long table loses its middle.
  const kept = shapes.length > MAX_SHAPE_ROWS ? [...shapes.slice(0, 1), { name: "…" }, ...shapes.slice(-28)] : shapes;
  const rows = [heading, ...kept].map((row) =>
    [row.name, ...(hasBefore ? [row.before] : []), row.after, row.remark].map((cell = "") =>
      shorten(cell.replace(/\s+/g, " "), 80),
    ),
  );
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join("  "));
  return fenced(
    "text",
    lines.map((line) => line.trimEnd()),
  );
}

/** A unified diff without context, which `git apply --unidiff-zero` takes unless it is a notebook's. */
function diffOf(edits: readonly Edit[]): string {
  const lines: string[] = [];
  for (const path of new Set(edits.map((edit) => edit.path))) {
    lines.push(`--- a/${path}`, `+++ b/${path}`);
    let shift = 0;
    for (const { line, before, after, cell } of edits
      .filter((e) => e.path === path)
      .toSorted((a, b) => a.line - b.line)) {
      const start = line + shift - (after.length === 0 ? 1 : 0);
      const range = `-${line},${before.length} +${start},${after.length}`;
      lines.push(`@@ ${cell ? `cell ${cell.index}, line ${cell.line}` : range} @@`);
      lines.push(...before.map((text) => `-${text}`), ...after.map((text) => `+${text}`));
      shift += after.length - before.length;
    }
  }
  return fenced("diff", lines);
}

function commandHint(name: string, finding: Finding, view: FindingView): string {
  return view.inThread ? `reply \`/dgr ${name}\`` : `comment \`/dgr ${name} ${keyOf(finding)}\``;
}

function fixSection(finding: Finding, view: FindingView): string | undefined {
  const { fix } = finding;
  if (!fix) return undefined;
  const edits = showableEdits(finding);
  const locally = "run `dgr-hook --fix` on this branch, with `--base` naming its target";
  if (!edits) return `There is a verified patch that a comment cannot show in full. To get it, ${locally}.`;
  const author = fix.writtenBy ? `, written by ${code(fix.writtenBy)}` : "";
  const title = `**Fix** (${prose(fix.verifiedBy)})${author}:`;
  if (view.suggestion) return paragraphs(title, fenced("suggestion", view.suggestion));
  const offer = view.canApply
    ? `To commit it, ${commandHint("apply", finding, view)} or press **Apply** on the check.`
    : `To apply it, ${locally}.`;
  return paragraphs(title, diffOf(edits), offer);
}

/** The claim is its author's, and only the runs are ours. */
function witnessSection({ text, test, claim, writtenBy, ground, before, after, patched }: WitnessRecord): string {
  const author = writtenBy ? `${code(writtenBy)}, a language model,` : "The witness's author";
  const runs = [
    `Before this change, the witness ${prose(before)}`,
    `With it, the witness ${prose(after)}`,
    ...(patched ? [`With the patch, it ${prose(patched)}`] : []),
    ...(ground
      ? [`${ground.path ? code(ground.path) : "The change's message"} has this use: ${code(ground.text)}`]
      : []),
  ];
  const fits = Buffer.byteLength(text) <= MAX_WITNESS_BYTES;
  const source = fits
    ? fenced("python", text.trimEnd().split("\n"))
    : "It is too long for a comment; the JSON report has it.";
  return paragraphs(
    claim && `${author} claims: ${prose(claim)}`,
    bullets(runs, 4000),
    folded(
      writtenBy ? "The witness, which the model wrote" : "The witness",
      paragraphs(test && `Run ${code(test)}.`, source),
    ),
  );
}

export function renderFinding(finding: Finding, view: FindingView): string {
  const { cause, symptom, details = [], shapes = [], models = [] } = finding;
  const facts = [
    locationLine("Cause at", cause),
    ...(symptom ? [locationLine("Fails at", symptom)] : []),
    ...(models.length > 1
      ? [`Breaks ${models.slice(0, 10).map(code).join(", ")}${models[10] ? " and more" : ""}`]
      : []),
    ...details.map((detail) => prose(detail)),
  ];
  return paragraphs(
    headline(finding),
    bullets(facts, 6000),
    shapes.length > 0 && shapeTable(shapes),
    finding.witness && witnessSection(finding.witness),
    fixSection(finding, view),
    finding.severity !== "note" && `<sub>Not a bug? To dismiss it, ${commandHint("ignore", finding, view)}.</sub>`,
  );
}

/** Keeps what the comment said, folded away, and with nothing left to apply. */
export function renderClosed(verdict: string, earlier: string): string {
  const inert = earlier
    .replace(/^(`{3,})suggestion$/gm, "$1text")
    .replace(/\s*(To (commit|apply) it, .*\s*)?<sub>Not a bug\?.*<\/sub>\s*$/, "");
  return paragraphs(verdict, folded("The finding as it was", inert));
}
