import type { Change } from "../change/change.ts";
import { FRAMEWORKS } from "../select/frameworks.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import type { RunnerClient, RunnerOptions } from "./runner-client.ts";

const MOST_FILES = 20;

/** Starts importing the framework on a guess, so that the static checks and the selection cost no time of their own. */
export async function startEarly(
  { files, head }: Change,
  options: Omit<RunnerOptions, "frameworks" | "confinement">,
): Promise<RunnerClient | undefined> {
  const paths = files.map(({ path }) => path).filter(isPythonPath);
  const texts = await Promise.all(paths.slice(0, MOST_FILES).map((path) => head.text(path)));
  const frameworks = FRAMEWORKS.filter(({ packages, imports }) => {
    const imported = new RegExp(`^[ \\t]*(import|from) +(${imports.join("|")})\\b`, "m");
    return packages.some((name) => options.interpreter.packages.has(name)) && texts.some((t) => t && imported.test(t));
  });
  if (frameworks.length !== 1 || !frameworks[0]?.preload) return undefined;
  const { RunnerClient } = await import("./runner-client.ts");
  return new RunnerClient({ ...options, frameworks });
}
