import { isPythonPath } from "../source/file-kinds.ts";
import { sourceText } from "../source/source-text.ts";
import { UserError } from "../support/errors.ts";
import { LIMITS } from "../support/limits.ts";
import { holdsAnyOf } from "../support/text-search.ts";
import { flatMapInTurns } from "../support/turns.ts";
import type { Tree } from "./tree.ts";

export interface StoredFile {
  size: number;
  id?: string;
  read(): Promise<Buffer | undefined>;
  /** Whether the tree's `search` looks into this file. */
  searchable?: boolean;
  borrowed?: boolean;
}

/** Lists the searchable Python files that hold any of these ASCII strings. */
export type Search = (strings: string[]) => Promise<string[]>;

/** Reading this many files, once, costs less than the several searches of a review. */
const MOST_READ_TO_SEARCH = 20;
/** Git goes through the files once for each string. */
const MOST_SEARCHED = 200;
const LFS_POINTER = "version https://git-lfs.github.com/spec/";

/** The longest part of a string that has the same bytes in every source encoding, and inside a notebook's JSON. */
function plainPart(text: string): string {
  return text.split(/[^ !#-[\]-~]/).reduce((longest, part) => (part.length > longest.length ? part : longest));
}

/** The file as another path leads to it. */
export function borrow(file: StoredFile): StoredFile {
  return { ...file, searchable: false, borrowed: true };
}

export function treeOf(files: ReadonlyMap<string, StoredFile>, search?: Search): Tree {
  if (files.size > LIMITS.treeFiles) {
    throw new UserError(`the repository has ${files.size} files, and the limit is ${LIMITS.treeFiles}`);
  }
  const paths = [...files.keys()];
  const borrowed = new Set(paths.filter((path) => files.get(path)?.borrowed));
  const texts = new Map<string, Promise<string | undefined>>();

  async function bytes(path: string): Promise<Buffer | undefined> {
    const file = files.get(path);
    const content = file && file.size <= LIMITS.fileBytes ? await file.read() : undefined;
    return content?.toString("latin1", 0, LFS_POINTER.length) === LFS_POINTER ? undefined : content;
  }

  function text(path: string): Promise<string | undefined> {
    const known = texts.get(path) ?? bytes(path).then((content) => content && sourceText(path, content));
    texts.set(path, known);
    return known;
  }

  async function mentioning(strings: readonly string[]): Promise<string[]> {
    if (strings.length === 0) return [];
    const parts = strings.map(plainPart);
    const python = paths.filter(isPythonPath);
    const isQuickToRead = python.filter((path) => !texts.has(path)).length <= MOST_READ_TO_SEARCH;
    const searched =
      isQuickToRead || parts.length > MOST_SEARCHED || parts.includes("") ? undefined : await search?.(parts);
    const unsearched = python.filter((path) => !searched || !files.get(path)?.searchable);
    const [sources, holdsAny] = [await Promise.all(unsearched.map(text)), holdsAnyOf(strings)];
    const holding = await flatMapInTurns(unsearched.entries(), ([at, path]) =>
      holdsAny(sources[at] ?? "") ? [path] : [],
    );
    const found = new Set([...(searched ?? []), ...holding]);
    return python.filter((path) => found.has(path));
  }

  return {
    paths,
    borrowed,
    has: (path) => files.has(path),
    size: (path) => files.get(path)?.size,
    id: (path) => files.get(path)?.id,
    bytes,
    text,
    mentioning,
  };
}

/** A tree that holds exactly these files. */
export function memoryTree(contents: Readonly<Record<string, string | Buffer>> = {}): Tree {
  const files = Object.entries(contents).map(([path, content]): [string, StoredFile] => {
    const bytes = Buffer.from(content);
    return [path, { size: bytes.length, read: async () => bytes }];
  });
  return treeOf(new Map(files));
}
