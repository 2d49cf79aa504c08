import type { Tree } from "../change/tree.ts";
import type { Finding, Location } from "../finding/finding.ts";
import { isNotebookPath } from "../source/file-kinds.ts";
import { splitLines } from "../source/hunks.ts";
import { type CodeCell, codeCells, placeInNotebook } from "../source/notebook/cells.ts";

const LONGEST_SOURCE = 400;

/** Gives locations their source and notebook cell, so that a report can be shown without the repository. */
export class Sources {
  private readonly files = new Map<string, Promise<{ lines: string[]; cells: CodeCell[] }>>();

  constructor(private readonly head: Tree) {}

  private async read(path: string) {
    const notebook = isNotebookPath(path) ? await this.head.bytes(path) : undefined;
    return { lines: splitLines((await this.head.text(path)) ?? ""), cells: (notebook && codeCells(notebook)) ?? [] };
  }

  async location(location: Location): Promise<Location> {
    const file = this.files.get(location.path) ?? this.read(location.path);
    this.files.set(location.path, file);
    const { lines, cells } = await file;
    const [first, last] = [location.line, location.endLine].map((line) => placeInNotebook(cells, line));
    return {
      ...location,
      source: lines[location.line - 1]?.slice(0, LONGEST_SOURCE),
      ...(first && last && { line: first.fileLine, endLine: last.fileLine, cell: first.cell }),
    };
  }

  async finding(finding: Finding): Promise<Finding> {
    const { cause, symptom } = finding;
    return { ...finding, cause: await this.location(cause), ...(symptom && { symptom: await this.location(symptom) }) };
  }
}
