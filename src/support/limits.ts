const MEBIBYTE = 1024 * 1024;

/** The limits that docs/limits.md states. */
export const LIMITS = {
  /** Any file; notebooks with their outputs come nearest. */
  fileBytes: 64 * MEBIBYTE,
  /** Python source, also that of a notebook, and configuration files. */
  sourceBytes: 4 * MEBIBYTE,
  treeFiles: 500_000,
  changedPythonFiles: 20_000,
  findings: 1000,
  witnessCharacters: 100_000,
} as const;

export function mebibytes(bytes: number): string {
  return `${Math.round(bytes / MEBIBYTE)} MiB`;
}
