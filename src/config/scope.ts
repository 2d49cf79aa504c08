import picomatch from "picomatch";
import type { Settings } from "./settings.ts";

/** As in .gitignore: a pattern without a slash matches at any depth, and a folder stands for all that it holds. */
export function matcher(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => {
    const trimmed = pattern.replace(/\/+$/, "");
    const glob = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
    return trimmed === "." || glob === "" ? ["**"] : [glob, `${glob}/**`];
  });
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path);
}

/** Whether `include` and `exclude` let a path be checked. */
export function scopeOf({ include, exclude }: Settings): (path: string) => boolean {
  const isIncluded = matcher(include);
  const isExcluded = matcher(exclude);
  return (path) => (include.length === 0 || isIncluded(path)) && !isExcluded(path);
}
