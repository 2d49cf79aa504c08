/** Experiment says which parts of a change the fault needs, and provenance chooses a line among them. */
import type { Location } from "../finding/finding.ts";
import type { FileSplice } from "../python/edits.ts";
import type { RowHunk } from "../python/row-diff.ts";
import { debug } from "../support/debug.ts";
import { passed, type Site } from "../trace/protocol.ts";
import { type Effect, effectOf, undoingOf } from "./experiments.ts";
import type { Case, Problem } from "./problem.ts";
import { SIGNS, type SignName, type Suspect } from "./signs.ts";
import { ancestry, mismatchOf, placeOf } from "./sizes.ts";

const MOST_EXPERIMENTS = 12;

export class Suspects {
  private readonly all: Suspect[];
  private readonly effects = new Map<Suspect | RowHunk, Effect>();
  /** For each sign, the lines that show it, with their places in its order. */
  private signs = new Map<string, Map<Suspect, number>>();
  private ranking?: Suspect[];

  constructor(
    private readonly facts: Case,
    private readonly problem: Problem,
  ) {
    const { lines, removed } = facts.changes;
    const reached = new Set(problem.comparison.head.reached.map(({ path }) => path));
    const ran = ({ path }: Site): number => Number(reached.has(path));
    this.readSigns();
    const edited = lines.filter((line) => line.pieces.length > 0 || this.signsOf(line).length > 0);
    this.all = [...edited, ...removed].sort((a, b) => ran(b) - ran(a));
  }

  /** `patch` is the first edit of a repair that worked. */
  readSigns(patch: readonly FileSplice[] = []): void {
    const signs = Object.entries(SIGNS).map(
      ([name, { lines }]) => [name, lines(this.problem, this.facts.changes, patch)] as const,
    );
    this.ranking = undefined;
    this.signs = new Map(
      signs.map(([name, lines]) => [name, new Map([...new Set(lines)].map((line, place) => [line, place]))]),
    );
  }

  private signsOf(suspect: Suspect): string[] {
    return [...this.signs].flatMap(([name, lines]) => (lines.has(suspect) ? [name] : []));
  }

  /** Lower is likelier, and each entry only breaks the ties of those before. What was not tried is taken to cure. */
  private standingOf(suspect: Suspect): number[] {
    const effects = [suspect.hunk, suspect].map((part) => this.effects.get(part) ?? "cures");
    const place = (name: SignName): number => this.signs.get(name)?.get(suspect) ?? this.all.length;
    return [
      Number(effects.includes("nothing")),
      place("observed"),
      place("patched"),
      -this.signsOf(suspect).length,
      Number(effects.includes("alters")),
      Number(suspect.old === undefined),
      ...(Object.keys(SIGNS) as SignName[]).map(place),
    ];
  }

  private get ranked(): Suspect[] {
    this.ranking ??= this.rank();
    return this.ranking;
  }

  private rank(): Suspect[] {
    const standings = this.all.map((suspect) => ({ suspect, standing: this.standingOf(suspect) }));
    standings.sort((a, b) => a.standing.map((value, index) => value - (b.standing[index] ?? 0)).find(Boolean) ?? 0);
    return standings.map(({ suspect }) => suspect);
  }

  /** The likeliest line that has a sign, or whose undoing, or its hunk's, was seen to cure. */
  private get leader(): Suspect | undefined {
    const cures = (each: Suspect): boolean => [each, each.hunk].some((part) => this.effects.get(part) === "cures");
    return this.ranked.find((each) => this.signsOf(each).length > 0 || cures(each));
  }

  /** Undoes the likeliest line's hunk and then the line, until the likeliest has been through both. */
  async experiment(): Promise<void> {
    const { all, effects, problem, facts } = this;
    while (problem.base && effects.size < MOST_EXPERIMENTS) {
      const [first] = this.ranked;
      const parts = !first
        ? []
        : all.filter(({ hunk }) => hunk === first.hunk).length > 1
          ? [first.hunk, first]
          : [first.hunk];
      const part = parts.find((each) => !effects.has(each));
      if (!part || (first && effects.get(first.hunk) === "nothing")) break;
      // Undoing everything gives base.
      const isWhole = all.every(({ hunk }) => hunk === part);
      effects.set(
        part,
        isWhole ? (passed(problem.base) ? "cures" : "alters") : await effectOf(undoingOf(part, facts), problem, facts),
      );
      this.ranking = undefined;
    }
    for (const each of this.ranked.slice(0, 4))
      debug(
        `suspect ${each.path}:${each.line}: ${this.signsOf(each)}; ${effects.get(each.hunk)}, ${effects.get(each)}`,
      );
  }

  /** Whether another edit, in another hunk, set the size that fails here. */
  isIndependentOf({ leader: theirs }: Suspects): boolean {
    const ours = this.leader;
    if (!ours || !theirs || !("pieces" in ours) || ours.old === undefined || ours.hunk === theirs.hunk) return false;
    const isSameEdit =
      "pieces" in theirs && ours.pieces.some(({ text }) => theirs.pieces.some((piece) => piece.text === text));
    const sized = this.signs.get("passes-size");
    return !!sized?.has(ours) && !sized.has(theirs) && !isSameEdit;
  }

  /** Where a removed statement stands now, if that is under a condition that was not met. */
  private movedOutOfReach(suspect: Suspect): Site | undefined {
    const { changes } = this.facts;
    const site = this.problem.comparison.head.unreached.find(
      (each) => each.why === "guard" && each.path === suspect.path && changes.at(each)?.text === suspect.old,
    );
    return site && suspect.old && !("text" in suspect) ? { path: site.path, line: site.line } : undefined;
  }

  /** Falls back on the line that a repair edited, where a size was written, or where it fails. */
  cause(edited: readonly Site[] = []): Location {
    const suspect = this.leader;
    const moved = suspect && this.movedOutOfReach(suspect);
    if (moved) return { ...moved, endLine: moved.line, label: "this change moved it here, where it does not run" };
    if (suspect) return { path: suspect.path, line: suspect.line, endLine: suspect.line, label: labelOf(suspect) };
    const { head, observation, comparison } = this.problem;
    const mismatch = mismatchOf(head);
    const written = mismatch && ancestry(mismatch.expected).map(placeOf).find(Boolean);
    const inModel = this.facts.changes.lines.find(({ path }) => path === (head.model ?? comparison.target).path);
    const fallback = inModel ?? head.steps.find(({ site }) => site)?.site ?? { path: comparison.target.path, line: 1 };
    const { path, line } = edited[0] ?? observation?.sites[0] ?? written ?? head.failure?.frames.at(-1) ?? fallback;
    return { path, line, endLine: line };
  }
}

export function labelOf(suspect: Suspect): string {
  if (!("text" in suspect)) return `this change removed \`${suspect.undo.text.trim().replace(/\s+/g, " ")}\``;
  if (suspect.old === undefined) return "this change added this line";
  const name = /^(?:self\.)?"?([\w.]+)"?(?::\w+=|[=:])/.exec(suspect.text)?.[1];
  const [piece, ...others] = suspect.pieces;
  if (!piece) return "this change moved this line";
  if (others.length > 0) return `this change edited ${name ?? "this line"}`;
  const [old = "", text = ""] = [piece.undo.text, piece.written].map((each) =>
    each.replace(/^[\s,]+|[\s,]+$/g, "").replace(/\s+/g, " "),
  );
  if (/^\d+$/.test(old) && /^\d+$/.test(text) && name)
    return `this change ${Number(text) > Number(old) ? "raised" : "lowered"} a size of ${name} from ${old} to ${text}`;
  return old && text
    ? `this change replaced \`${old}\` with \`${text}\``
    : `this change ${old ? "removed" : "added"} \`${old || text}\``;
}
