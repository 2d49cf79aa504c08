/** The files of a repository at one moment. Paths are relative and use forward slashes. */
export interface Tree {
  readonly paths: readonly string[];
  has(path: string): boolean;
  /** The bytes as saved; nothing for a file that is absent or past the size limit. */
  bytes(path: string): Promise<Buffer | undefined>;
  /** The text as `decodeText` gives it. */
  text(path: string): Promise<string | undefined>;
  /** The Python files that hold any of these strings. It may list more, never fewer. */
  mentioning(strings: readonly string[]): Promise<string[]>;
}
