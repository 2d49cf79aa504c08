/** A change to a monorepo is checked in parts, one for each environment. */
import type { Change } from "../change/change.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";
import type { ReviewOptions } from "./options.ts";

export interface Part {
  change: Change;
  interpreter?: Interpreter;
}

export async function partsOf(change: Change, { interpreter: usual, projects }: ReviewOptions): Promise<Part[]> {
  const parts = new Map<string | undefined, { interpreter?: Interpreter; files: Change["files"][number][] }>();
  for (const file of change.files) {
    const isCode = isPythonPath(file.path) || isConfigPath(file.path);
    const interpreter = (isCode ? await projects?.(file.path) : undefined) ?? usual;
    const part = parts.get(interpreter?.path) ?? { interpreter, files: [] };
    parts.set(interpreter?.path, part);
    part.files.push(file);
  }
  return [...parts.values()].map(({ interpreter, files }) => ({ interpreter, change: { ...change, files } }));
}
