/** Whether source or configuration names a data file, such as a list of classes whose length sets a width. */
import { posix } from "node:path";
import { addTo } from "../support/collections.ts";
import { isConfigPath, isInstalledPath, isPythonPath } from "./file-kinds.ts";

/** Prose, media, programs in other languages, and the files of tools. */
const NO_MODEL_READS =
  /\.(md|mdx|rst|adoc|tex|bib|pdf|html|s?css|[cm]?[jt]sx?|sh|bat|ps1|c|cc|cpp|cu|cuh|h|hpp|rs|go|java|pyi|png|jpe?g|gif|svg|webp|ico|bmp|mp[34]|wav|lock)$|(^|\/)(\.[^/]|(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG)|CODEOWNERS|Makefile|Dockerfile)[^/]*$)/i;
const FOLDER_READERS = ["listdir", "scandir", "iterdir", "glob(", "walk(", "from_pretrained"];
const LONGEST_NAME = 200;
/** What stands for a computed part of a name: a field of an f-string or of OmegaConf, a `%` format, or a glob's star. */
const GAP = /^[^{]*\}|\$?\{[^}]*\}|%\d*[sd]|\*+/;

export function isDataPath(path: string): boolean {
  return !isPythonPath(path) && !isConfigPath(path) && !isInstalledPath(path) && !NO_MODEL_READS.test(path);
}

function partsOf(path: string): { base: string; name: string; ext: string; folder: string } {
  const { base, name, ext, dir } = posix.parse(path);
  return { base, name, ext, folder: posix.basename(dir) };
}

/** A line that helps to name one of the files holds one of these. */
export function cluesTo(paths: readonly string[]): string[] {
  const parts = paths
    .map(partsOf)
    .flatMap(({ name, ext, folder }) => [name, ext, ...(folder ? [folder, ...FOLDER_READERS] : [])]);
  return [...new Set(parts)].filter(Boolean);
}

/** Whether a name is made of these pieces, in order, with anything between them. */
function fits(pieces: readonly string[], name: string): boolean {
  let at = 0;
  for (const [index, piece] of pieces.entries()) {
    const found = name.indexOf(piece, at);
    if (found < 0 || (index === 0 && found > 0)) return false;
    at = found + piece.length;
  }
  return name.endsWith(pieces.at(-1) ?? "");
}

/** What texts say about files. `Place` is whatever the caller wants to know about a line. */
export class Mentions<Place> {
  /** Strings and values, and the parts of the paths among them. */
  private readonly words = new Map<string, Place[]>();
  /** Names with a computed part, such as `{split}_labels.txt`, by their extension and then as they are written. */
  private readonly patterns = new Map<string, Map<string, Place[]>>();
  private readsFolders = false;

  /** A configuration file's values need no quotes. */
  read(line: string, place: Place, isConfig: boolean): void {
    this.readsFolders ||= FOLDER_READERS.some((word) => line.includes(word));
    const strings = Array.from(line.matchAll(/"([^"]*)"|'([^']*)'/g), ([, double, single]) => double ?? single ?? "");
    const value =
      /^[\w.\s-]*(?:[:=]|- )\s*([^"'#]+)/
        .exec(isConfig ? line : "")?.[1]
        ?.trim()
        .split(/[\s,[\]]+/) ?? [];
    const parts = [...strings.flatMap((each) => each.split(/[/\\]/)), ...value.flatMap((each) => each.split("/"))];
    for (const word of new Set(parts)) if (word && word.length <= LONGEST_NAME) this.add(word, place);
  }

  private add(word: string, place: Place): void {
    // `name + ".txt"` and `name + "_labels.txt"`
    const written = /^[._-]/.test(word) ? `*${word}` : word;
    addTo(this.words, word, place);
    if (!GAP.test(written)) return;
    const ext = posix.extname(written);
    const known = this.patterns.get(ext) ?? new Map<string, Place[]>();
    this.patterns.set(ext, known);
    addTo(known, written, place);
  }

  /** The lines that name a file: whole, by a pattern, or by its stem or folder where the rest is made up elsewhere. */
  of(path: string): Place[] {
    const { base, name, ext, folder } = partsOf(path);
    const [whole = [], stems = [], folders = []] = [base, name, folder].map((word) => this.words.get(word));
    const matching = [...((ext && this.patterns.get(ext)) || [])].flatMap(([written, places]) => {
      const pieces = written.split(GAP);
      if (!fits(pieces, base)) return [];
      if (pieces.join("") !== ext) return places;
      return stems.length + folders.length > 0 ? [...places, ...stems, ...folders] : [];
    });
    const named = [...whole, ...matching];
    return named.length === 0 && this.readsFolders ? folders : named;
  }
}
