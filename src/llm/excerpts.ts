/** All that a language model sees of a repository is gathered here: numbered lines, up to a size. */
import type { Change } from "../change/change.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { nodesOnLine } from "../python/statements.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { splitLines } from "../source/hunks.ts";

const LONGEST_LINE = 300;
/** What its number and its mark add to a line. */
const PREFIX = 7;

export const between = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);
export const linesIn = ({ line, endLine }: PlainNode): number[] => between(line, endLine);
export const clipped = (line: string): string =>
  line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
export const sizeOf = (line = ""): number => (line.trim() ? clipped(line).length + PREFIX : 0);

/** The fence is longer than any inside, so the repository's text cannot end it. */
export function section(title: string, lines: readonly string[]): string[] {
  const text = lines.join("\n");
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2) + 1);
  return lines.length > 0 ? [`${title}\n${fence}\n${text}\n${fence}`] : [];
}

export class Excerpts {
  private readonly shown = new Map<string, Set<number>>();
  private readonly files = new Map<string, string[]>();

  /** `room` is in characters. A file that `mayShow` refuses is never added. */
  constructor(
    private readonly change: Change,
    public room: number,
    private readonly mayShow: (path: string) => boolean = () => true,
  ) {}

  get paths(): string[] {
    return [...this.shown.keys()];
  }

  has(path: string, line: number): boolean {
    return !!this.shown.get(path)?.has(line);
  }

  async module(path: string): Promise<PlainNode | undefined> {
    return isPythonPath(path) ? parsePlain(path, (await this.change.head.text(path)) ?? "") : undefined;
  }

  /** The innermost class and function around a line. */
  async definitionsAround(path: string, line: number): Promise<{ owner?: PlainNode; method?: PlainNode }> {
    const module = await this.module(path);
    const [node] = module ? nodesOnLine(module, line) : [];
    return { owner: node?.above("class_definition"), method: node?.above("function_definition") };
  }

  /** Adds the first of these sets of lines that fits in the room, and in `most` characters. */
  async add(path: string, choices: readonly (readonly number[])[], most = Infinity): Promise<void> {
    const { head } = this.change;
    if (!head.has(path) || head.borrowed?.has(path) || !this.mayShow(path)) return;
    const lines = this.files.get(path) ?? splitLines((await head.text(path)) ?? "");
    this.files.set(path, lines);
    for (const choice of choices) {
      const fresh = [...new Set(choice)].filter((line) => line >= 1 && line <= lines.length && !this.has(path, line));
      const size = fresh.reduce((sum, line) => sum + sizeOf(lines[line - 1]), 0);
      if (size > Math.min(this.room, most)) continue;
      this.room -= size;
      for (const line of fresh) this.shown.set(path, (this.shown.get(path) ?? new Set()).add(line));
      return;
    }
  }

  async addImports(path: string): Promise<void> {
    const imports = (await this.module(path))?.children.filter(({ type }) => type.startsWith("import_")) ?? [];
    await this.add(path, [imports.flatMap(linesIn)]);
  }

  /** As in a diff, `+` marks what the change wrote and `-` what it removed. Blank lines are left out. */
  async listing(): Promise<string[]> {
    return (await Promise.all(this.paths.map((path) => this.listingOf(path)))).flat();
  }

  private async listingOf(path: string): Promise<string[]> {
    const { files, base, everything } = this.change;
    const [lines = [], file] = [
      this.files.get(path),
      everything ? undefined : files.find((each) => each.path === path),
    ];
    const old = file?.basePath ? splitLines((await base.text(file.basePath)) ?? "") : [];
    const hunks = new Map(file?.hunks.map((hunk) => [hunk.headStart, hunk]));
    const rows = [`# ${path}${!file ? "" : file.basePath ? " (changed)" : " (new)"}`];
    let writtenUpTo = 0;
    for (let line = 1; line <= lines.length + 1; line++) {
      const [hunk, text = ""] = [hunks.get(line), lines[line - 1]];
      const isShown = this.has(path, Math.min(line, lines.length));
      if (hunk) writtenUpTo = line + hunk.headCount;
      if (hunk && isShown)
        rows.push(...removedRows(old.slice(hunk.baseStart - 1, hunk.baseStart - 1 + hunk.baseCount)));
      if (!text.trim()) continue;
      if (isShown) rows.push(`${line < writtenUpTo ? "+" : ""}${line}| ${clipped(text)}`);
      else if (rows.at(-1) !== "…") rows.push("…");
    }
    return rows;
  }
}

export const MOST_REMOVED_LINES = 80;

function removedRows(removed: readonly string[]): string[] {
  const rows = removed.filter((text) => text.trim()).map((text) => `-| ${clipped(text)}`);
  const rest = rows.length - MOST_REMOVED_LINES;
  return rest > 0 ? [...rows.slice(0, MOST_REMOVED_LINES), `-| … and ${rest} more lines`] : rows;
}
