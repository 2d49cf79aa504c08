import type { Edit, Location } from "../finding/finding.ts";
import { lineAt, type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { type Hunk, splitLines } from "../source/hunks.ts";
import { debug } from "../support/debug.ts";
import { isOneSample, passed, type Site, type Trace } from "../trace/protocol.ts";
import type { Case } from "./case.ts";
import type { ChangedLine, RemovedLine } from "./changed-lines.ts";
import { firstDifference, inputsText, strangeOperand } from "./evidence.ts";
import type { Problem } from "./problem.ts";
import { advance, stillWrong } from "./progress.ts";
import { ancestry, batchMismatchOf, dependsOn, mismatchOf, placeOf, type Size } from "./sizes.ts";

type Suspect = ChangedLine | RemovedLine;
const ABOUT_TYPES = /dtype|\b(Long|Double|double)\b/;
const SETS_A_TYPE = /\b(long|double|dtype|astype|from_numpy|np\.array|(float|int)(32|64))\b|^float | float$/;
const RETURNS = /^\s*return\b/;
const MOST_REVERSALS = 8;

/** How much each sign counts towards a changed line being the cause. */
const WEIGHT = {
  setsSize: 6,
  passesSize: 4,
  shapesSize: 3,
  undoneCures: 5,
  hunkCures: 2,
  differs: 3,
  raises: 2,
  mended: 6,
  observed: 5,
  retypes: 6,
};

/** Weighs the changed lines by where the two sizes came from, where the traces part, and what undoing them does. */
export class Suspects {
  private readonly scores = new Map<Suspect, Map<string, number>>();

  constructor(
    private readonly facts: Case,
    private readonly problem: Problem,
  ) {}

  private weigh(suspect: Suspect, sign: string, weight: number): void {
    const signs = this.scores.get(suspect) ?? new Map<string, number>();
    this.scores.set(suspect, signs.set(sign, Math.max(weight, signs.get(sign) ?? -Infinity)));
  }

  private score(suspect: Suspect): number {
    return [...(this.scores.get(suspect)?.values() ?? [])].reduce((sum, weight) => sum + weight, 0);
  }

  private get ranked(): Suspect[] {
    return [...this.scores.keys()].filter((each) => this.score(each) > 0).sort((a, b) => this.score(b) - this.score(a));
  }

  /** The changed lines of the call that starts on a line, which may go on for several. */
  private async around(site: Site | undefined): Promise<Suspect[]> {
    const { change, changes } = this.facts;
    if (!site || ![...changes.lines, ...changes.removed].some(({ path }) => path === site.path)) return [];
    const text = (await change.head.text(site.path)) ?? "";
    const module = isPythonPath(site.path) ? await parsePlain(text) : undefined;
    const from = splitLines(text)
      .slice(0, site.line - 1)
      .join("\n").length;
    const starts = ({ type, start }: PlainNode): boolean =>
      type === "call" && start >= from && start <= text.indexOf("\n", from + 1);
    const last = Math.max(
      site.line,
      ...(module?.descendants().filter(starts) ?? []).map(({ end }) => lineAt(text, end)),
    );
    const isInside = ({ path, line }: Site): boolean => path === site.path && site.line <= line && line <= last;
    // New lines that took its place stand for it, and not the old line that follows them.
    const isReplaced = ({ path, line }: Site): boolean => {
      const previous = changes.at({ path, line: line - 1 });
      return line === site.line && !!previous && previous.old === undefined;
    };
    return [
      ...changes.lines.filter((each) => isInside(each) && each.pieces.length > 0),
      ...changes.removed.filter((each) => isInside(each) && !isReplaced(each)),
    ];
  }

  private async weighSizes(size: Size, other: Size): Promise<void> {
    const shared = new Set(ancestry(other));
    for (const [distance, each] of ancestry(size).entries()) {
      // What both sizes come from moves them together.
      const discount = (shared.has(each) ? 0.4 : 1) - distance / 2000;
      // A 0 or a 1 on the way is an index or an axis more often than a size.
      const isIndex = each.value <= 1 && size.value > 1;
      const weight = isIndex ? WEIGHT.shapesSize : each.kind === "passed" ? WEIGHT.passesSize : WEIGHT.setsSize;
      for (const { line } of each.span ? this.facts.changes.within(each.span) : [])
        this.weigh(line, "size", weight * discount);
      const isStep = !each.span && each.kind !== "*";
      for (const line of isStep ? await this.around(each.site) : [])
        this.weigh(line, "size", (each.kind === "+" ? WEIGHT.passesSize : WEIGHT.shapesSize) * discount);
    }
  }

  async fromTraces(): Promise<void> {
    const { head, base, observation, comparison } = this.problem;
    const mismatch = mismatchOf(head) ?? batchMismatchOf(head);
    if (mismatch && !observation) {
      await this.weighSizes(mismatch.actual, mismatch.expected);
      await this.weighSizes(mismatch.expected, mismatch.actual);
    }
    if (ABOUT_TYPES.test(head.failure?.message ?? observation?.message ?? "")) {
      const ran = new Set(this.problem.comparison.head.reached.map(({ path }) => path));
      for (const line of this.facts.changes.lines.filter(({ path }) => ran.has(path))) {
        if (line.pieces.some(({ text, old }) => SETS_A_TYPE.test(`${text} ${old}`)))
          this.weigh(line, "type", WEIGHT.retypes);
      }
    }
    const difference = observation ? undefined : firstDifference(base, head);
    const novel = observation ? undefined : strangeOperand(base, head);
    const isFed =
      !observation &&
      !!mismatch &&
      [mismatch.actual, mismatch.expected].some((size) => dependsOn(size, "input", "unknown")) &&
      inputsText(head) !== inputsText(base ?? head);
    const failed = head.failure?.step;
    const signs: [string, number, (Site | undefined)[]][] = [
      ["differs", WEIGHT.differs, [difference?.leaf ? difference.built : undefined, difference?.site]],
      [
        "raises",
        WEIGHT.raises,
        [failed?.leaf ? failed.built : undefined, ...(head.failure?.frames ?? []).toReversed()],
      ],
      ["observed", WEIGHT.observed, isOneSample(head) ? squeezes(head) : []],
      ["new shape", WEIGHT.differs, [novel?.leaf ? novel.built : undefined, novel?.site]],
      [
        "size",
        WEIGHT.setsSize,
        isFed ? (comparison.head.calls.find(({ key }) => key === head.key)?.declared ?? []) : [],
      ],
      ["observed", WEIGHT.observed, observation?.sites ?? []],
    ];
    for (const [sign, weight, sites] of signs) {
      for (const [rank, site] of sites.entries()) {
        for (const suspect of await this.around(site)) this.weigh(suspect, sign, weight - Math.min(rank, 4) * 0.3);
      }
    }
  }

  /** Undoes single lines, then whole hunks, for as long as the traces leave the cause in doubt. */
  async fromReversals(): Promise<void> {
    const { changes } = this.facts;
    const [first, second] = this.ranked.map((each) => this.score(each));
    if (!this.problem.base || (first ?? 0) - (second ?? 0) >= WEIGHT.passesSize) return;
    const ran = new Set(this.problem.comparison.head.reached.map(({ path }) => path));
    const all = [...changes.lines.filter((line) => !this.onlyLeadsThere(line)), ...changes.removed].sort(
      (a, b) => this.score(b) - this.score(a) || Number(ran.has(b.path)) - Number(ran.has(a.path)),
    );
    if (all.length < 2) {
      for (const only of passed(this.problem.base) ? all : []) this.weigh(only, "hunk", WEIGHT.hunkCures);
      return;
    }
    const hunks = [...new Set(all.map(({ hunk }) => hunk))].slice(0, MOST_REVERSALS);
    const inHunk = (hunk: Hunk): Suspect[] => all.filter((each) => each.hunk === hunk);
    const cured =
      hunks.length === 1
        ? [true]
        : await Promise.all(hunks.map((hunk) => this.curedByUndoing(inHunk(hunk)[0] as Suspect, true)));
    const guilty = hunks.filter((_, index) => cured[index]).flatMap(inHunk);
    for (const suspect of guilty) this.weigh(suspect, "hunk", WEIGHT.hunkCures);
    const lines = guilty.sort((a, b) => this.score(b) - this.score(a)).slice(0, MOST_REVERSALS);
    await Promise.all(
      lines.map(async (suspect) => {
        const cures = inHunk(suspect.hunk).length === 1 || (await this.curedByUndoing(suspect, false));
        if (cures) this.weigh(suspect, "undone", WEIGHT.undoneCures);
      }),
    );
  }

  /** Undoing the line that switches new code on, or calls it, cures any bug in that code. */
  private onlyLeadsThere(line: ChangedLine): boolean {
    const { comparison, head, observation } = this.problem;
    const { changes } = this.facts;
    const flags = Object.keys({ ...comparison.build.options, ...comparison.build.overrides });
    const passesFlag =
      line.old !== undefined &&
      line.pieces.length > 0 &&
      line.pieces.every(({ old, text }) => old === "" && flags.some((flag) => text.includes(flag)));
    const frames = head.failure?.frames.map((site) => changes.at(site)) ?? [];
    const callsOn = frames.includes(line) && frames.slice(frames.lastIndexOf(line) + 1).some(Boolean);
    const observed = observation?.sites.slice(0, 2);
    const isNewCode = (site: Site): boolean => changes.isInNewDefinition(site);
    const isOutside =
      (observed ?? head.failure?.frames.slice(-1))?.some(isNewCode) &&
      !isNewCode(line) &&
      !this.scores.get(line)?.has("size");
    // Putting back a `return` skips all that follows it.
    const skipsTheRest = RETURNS.test(line.old ?? "") && !RETURNS.test(line.text);
    const onlyDefines = line.old === undefined && /^(def|class|import|from) /.test(line.text);
    return passesFlag || callsOn || isOutside || skipsTheRest || onlyDefines;
  }

  private async curedByUndoing(suspect: Suspect, wholeHunk: boolean): Promise<boolean> {
    const { change, tracer } = this.facts;
    const { path, hunk } = suspect;
    const lines = splitLines((await change.head.text(path)) ?? "");
    if (wholeHunk) {
      const basePath = change.files.find((file) => file.path === path)?.basePath;
      const old = splitLines((basePath && (await change.base.text(basePath))) || "");
      lines.splice(
        hunk.headStart - 1,
        hunk.headCount,
        ...old.slice(hunk.baseStart - 1, hunk.baseStart - 1 + hunk.baseCount),
      );
    } else {
      lines.splice(suspect.line - 1, "text" in suspect ? 1 : 0, ...(suspect.old === undefined ? [] : [suspect.old]));
    }
    const { comparison, head, observation } = this.problem;
    const { build, calls } = comparison.head;
    const run = await tracer.run(new Map([[path, `${lines.join("\n")}\n`]]), { build, calls, probe: !!observation });
    const wrong = stillWrong(this.problem, run);
    return !wrong || (!observation && advance(head, wrong) > 0 && !!wrong.failure?.mismatch);
  }

  /** A changed line that the repair had to edit is more likely the slip than one that it kept. */
  fromRepair(edited: readonly Edit[]): void {
    for (const { path, line: first, before, after } of edited.slice(0, 1)) {
      // A copy that is put in to save the backward pass is for the line below it.
      const isCopy = this.problem.head.failure?.phase === "backward" && before.length === 1 && after[0] === before[0];
      const line = this.facts.changes.at({ path, line: first + Number(isCopy) });
      const isStale = this.ranked.some(
        (other) =>
          other !== line &&
          other.old !== undefined &&
          this.score(other) >= WEIGHT.setsSize &&
          (line?.old !== undefined || this.scores.get(other)?.has("size")),
      );
      if (!line || isStale) continue;
      // Undoing the call of new code cures it too, and says less than a patch inside it.
      this.weigh(line, "mended", WEIGHT.mended + (this.facts.changes.isInNewDefinition(line) ? WEIGHT.undoneCures : 0));
    }
  }

  /** Whether another edit, in another hunk, set the size that fails here. */
  isIndependentOf(other: Suspects): boolean {
    const [[ours], [theirs]] = [this.ranked, other.ranked];
    if (!ours || !theirs || !("pieces" in ours) || ours.old === undefined || ours.hunk === theirs.hunk) return false;
    const isSameEdit =
      "pieces" in theirs && ours.pieces.some(({ text }) => theirs.pieces.some((piece) => piece.text === text));
    return this.score(ours) >= WEIGHT.passesSize && !this.scores.get(theirs)?.has("size") && !isSameEdit;
  }

  /** Lists the likeliest lines with their signs, for `DGR_DEBUG`. */
  explain(): void {
    for (const suspect of this.ranked.slice(0, 4)) {
      const signs = [...(this.scores.get(suspect) ?? [])].map(([sign, weight]) => `${sign} ${weight.toFixed(1)}`);
      debug(`suspect ${suspect.path}:${suspect.line}: ${signs.join(", ")}`);
    }
  }

  /** Falls back on the line that a repair edited, where a size was written, or where it fails. */
  cause(edited: readonly Site[] = []): Location {
    const [suspect] = this.ranked;
    if (suspect) return { path: suspect.path, line: suspect.line, endLine: suspect.line, label: labelOf(suspect) };
    const { head, observation, comparison } = this.problem;
    const mismatch = mismatchOf(head);
    const written = mismatch && ancestry(mismatch.expected).map(placeOf).find(Boolean);
    const [observed] = observation?.sites ?? [];
    const inModel = this.facts.changes.lines.find(({ path }) => path === (head.model ?? comparison.target).path);
    const fallback = inModel ?? head.steps.find(({ site }) => site)?.site ?? { path: comparison.target.path, line: 1 };
    const { path, line } = edited[0] ?? observed ?? written ?? head.failure?.frames.at(-1) ?? fallback;
    return { path, line, endLine: line };
  }
}

const squeezes = ({ steps }: Trace): (Site | undefined)[] =>
  steps
    .filter(({ op, inputs, output }) => op === "squeeze" && inputs[0]?.[0] === 1 && output?.shape[0] !== 1)
    .map(({ site }) => site);

function labelOf(suspect: Suspect): string {
  if (!("text" in suspect)) return `this change removed \`${suspect.old.trim()}\``;
  if (suspect.old === undefined) return "this change added this line";
  const name = /^\s*(?:self\.)?"?([\w.]+)"?\s*(?::\s*\w+\s*=|[=:])/.exec(suspect.text)?.[1];
  const [piece, ...others] = suspect.pieces;
  if (!piece || others.length > 0) return `this change edited ${name ?? "this line"}`;
  const [old, text] = [piece.old, piece.text].map((each) => each.replace(/^[\s,]+|[\s,]+$/g, "")) as [string, string];
  if (/^\d+$/.test(old) && /^\d+$/.test(text) && name) {
    return `this change ${Number(text) > Number(old) ? "raised" : "lowered"} a size of ${name} from ${old} to ${text}`;
  }
  return old && text
    ? `this change replaced \`${old}\` with \`${text}\``
    : `this change ${old ? "removed" : "added"} \`${old || text}\``;
}
