import type { Change } from "../change/change.ts";
import type { Finding } from "../finding/finding.ts";
import type { StageResult } from "../finding/report.ts";
import { compilerProblems, grammarProblem } from "../python/syntax-errors.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import type { ReviewOptions } from "./options.ts";

export async function checkSyntax(change: Change, { interpreter, signal }: ReviewOptions): Promise<StageResult> {
  const paths = change.files.filter((file) => file.status !== "deleted" && isPythonPath(file.path)).map((f) => f.path);
  const texts = await Promise.all(paths.map(async (path) => (await change.head.text(path)) ?? ""));
  const compiled = interpreter && paths.length > 0 && (await compilerProblems(interpreter.path, texts, signal));
  const problems = compiled || (await Promise.all(texts.map(grammarProblem)));
  const findings = paths.flatMap((path, index): Finding[] => {
    const problem = problems[index];
    if (!problem) return [];
    const cause = { path, line: problem.line, endLine: problem.line };
    return [{ rule: "syntax-error", severity: "error", message: problem.message, cause }];
  });
  return { findings };
}
