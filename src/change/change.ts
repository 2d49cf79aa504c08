import type { SkippedCheck } from "../finding/report.ts";
import type { Hunk } from "../source/hunks.ts";
import type { Tree } from "./tree.ts";

export interface FileChange {
  /** The path in head; for a deleted file, the one that it had. */
  path: string;
  /** The path in base, which differs after a rename. An added file has none. */
  basePath?: string;
  status: "added" | "modified" | "deleted";
  /** Differences of the decoded texts, so a change of line endings alone has none. */
  hunks: Hunk[];
  /** Of a data file: the lines of head's source and configuration that name it. */
  namedAt?: { path: string; line: number }[];
}

export interface Change {
  /** Empty before the first commit and under `--all`. */
  base: Tree;
  head: Tree;
  /** The changed files in scope. Under `--all`, every file in scope, as added. */
  files: FileChange[];
  /** Whether this is `--all`: old faults count, and no line is "the change". */
  everything: boolean;
  /** What could not be read. */
  skipped?: SkippedCheck[];
}
