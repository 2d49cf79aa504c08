import type { Change } from "../../change/change.ts";
import type { Interpreter } from "../../environment/interpreter.ts";
import { outsideRange, SUPPORTED, type Versioned } from "../../environment/supported-versions.ts";
import type { SkippedCheck } from "../../finding/report.ts";
import type { Target } from "../../select/plan.ts";

/** Speaks only of what these targets use: an environment often holds an old library that the project never imports. */
export async function unsupportedVersions(
  { head }: Change,
  targets: readonly Target[],
  interpreter: Interpreter,
): Promise<SkippedCheck[]> {
  if (!outsideRange(interpreter)) return [];
  const paths = new Set(targets.flatMap(({ path, reaches }) => [path, ...reaches.map((model) => model.path)]));
  const texts = await Promise.all([...paths].map((path) => head.text(path)));
  const isUsed = (name: string): boolean =>
    name === "python" ||
    targets.some(({ framework }) => framework.packages.includes(name)) ||
    texts.some((text) => new RegExp(`^\\s*(import|from) ${name}\\b`, "m").test(text ?? ""));
  const reason = outsideRange(interpreter, (Object.keys(SUPPORTED) as Versioned[]).filter(isUsed));
  return reason ? [{ check: "a check on supported versions", reason }] : [];
}
