/** The files of a repository at one moment. Paths are relative and use forward slashes. */
export interface Tree {
  readonly paths: readonly string[];
  /** Those of `paths` that belong to a submodule or are reached through a link. They are imported, not checked. */
  readonly borrowed?: ReadonlySet<string>;
  /** Files that a partial clone does not have, and that are not in `paths`. The `needed` ones could not be fetched. */
  readonly absent?: { paths: ReadonlySet<string>; needed: readonly string[]; failure?: string };
  has(path: string): boolean;
  /** In bytes, without reading the file; nothing for one that is absent. */
  size(path: string): number | undefined;
  /** Git's id for the content, if that is known without reading the file. */
  id?(path: string): string | undefined;
  /** The bytes as saved; nothing for a file that is absent, past the size limit or only a Git LFS pointer. */
  bytes(path: string): Promise<Buffer | undefined>;
  /** The text as `decodeText` gives it; for a notebook, its code on the lines where the file has it. */
  text(path: string): Promise<string | undefined>;
  /** The Python files that hold any of these strings. It may list more, never fewer. */
  mentioning(strings: readonly string[]): Promise<string[]>;
}
