import type { Change, FileChange } from "../change/change.ts";
import type { Tree } from "../change/tree.ts";
import type { Finding } from "../finding/finding.ts";
import type { SkippedCheck } from "../finding/report.ts";
import { compilerProblems, grammarProblem, newerPythonFor, type SyntaxProblem } from "../python/syntax-errors.ts";
import { isNotebookPath, isPythonPath } from "../source/file-kinds.ts";
import { lineInBase, splitLines } from "../source/hunks.ts";
import { LIMITS, mebibytes } from "../support/limits.ts";
import type { ReviewOptions } from "./options.ts";

export interface SyntaxResult {
  findings: Finding[];
  skipped: SkippedCheck[];
  /** Files that have a finding. */
  broken: string[];
  /** Files that were skipped. */
  unreadable: string[];
}

interface Problem extends SyntaxProblem {
  /** Whether Python itself said so. */
  isConfirmed: boolean;
}

/** Python has the last word where there is one. */
async function problemsIn(tree: Tree, paths: string[], options: ReviewOptions): Promise<(Problem | undefined)[]> {
  if (paths.length === 0) return [];
  const textOf = async (path: string): Promise<string> => (await tree.text(path)) ?? "";
  const sourceOf = async (path: string) => ({
    bytes: (isNotebookPath(path) ? undefined : await tree.bytes(path)) ?? Buffer.from(await textOf(path)),
    allowsAwait: isNotebookPath(path),
  });
  const { interpreter } = options;
  const signal = options.deadline?.signal;
  const compiling = interpreter && compilerProblems(interpreter.path, await Promise.all(paths.map(sourceOf)), signal);
  // The later stages need the parser and this file's tree, which can be made while Python starts.
  const { parsePlain } = await import("../python/plain-tree.ts");
  const [compiled] = await Promise.all([compiling, parsePlain(paths[0] ?? "", await textOf(paths[0] ?? ""))]);
  if (!compiled) signal?.throwIfAborted();
  const problems = compiled ?? [];
  for (const path of compiled ? [] : paths) problems.push(await grammarProblem(await textOf(path)));
  return problems.map((problem) => problem && { ...problem, isConfirmed: compiled !== undefined });
}

async function whyUnreadable(tree: Tree, path: string): Promise<string> {
  const limit = isNotebookPath(path) ? LIMITS.fileBytes : LIMITS.sourceBytes;
  if ((tree.size(path) ?? 0) > limit) return `it is larger than the limit of ${mebibytes(limit)}`;
  if (!(await tree.bytes(path))) return "its content is not here to read, as when it is kept in Git LFS";
  return `it is not valid JSON of notebook format 4, or has more than ${mebibytes(LIMITS.sourceBytes)} of code`;
}

/** Why a refused file may be right after all. */
async function excuseFor(text: string, problem: Problem, options: ReviewOptions): Promise<string | undefined> {
  if (problem.line === 0) return problem.message;
  const version = problem.isConfirmed ? options.interpreter?.version : undefined;
  const isGrammatical = problem.isConfirmed && !/indent|tabs/.test(problem.message) && !(await grammarProblem(text));
  const line = splitLines(text)[problem.line - 1] ?? "";
  const newer = newerPythonFor(line, Number(version?.split(".")[1] ?? 0), isGrammatical);
  const reader = version ? `the interpreter is ${version}` : "no interpreter was asked";
  return newer && `line ${problem.line} seems to be written for Python ${newer}, and ${reader}`;
}

function findingOf(file: FileChange, lastLine: number, problem: Problem, before: Problem | undefined): Finding {
  const line = Math.min(problem.line, lastLine);
  const isOld = before?.message === problem.message && before.line === lineInBase(file.hunks, line);
  const details = [
    ...(isOld ? ["The file failed in the same way before this change."] : []),
    ...(problem.isConfirmed ? [] : ["Found by dgr-hook's own parser, with no Python to confirm it."]),
  ];
  // A notebook's other cells still run.
  const isCertain = problem.isConfirmed && !isNotebookPath(file.path);
  return {
    rule: "syntax-error",
    severity: isOld ? "note" : isCertain ? "error" : "warning",
    message: problem.message,
    cause: { path: file.path, line, endLine: line },
    ...(details.length > 0 && { details }),
  };
}

/** Finds the changed Python files that cannot be read or do not parse. */
export async function checkSyntax({ base, head, files }: Change, options: ReviewOptions): Promise<SyntaxResult> {
  const skipped: SkippedCheck[] = [];
  const readable: FileChange[] = [];
  for (const file of files.filter(({ path, status }) => status !== "deleted" && isPythonPath(path))) {
    if ((await head.text(file.path)) !== undefined) readable.push(file);
    else skipped.push({ check: file.path, reason: await whyUnreadable(head, file.path) });
  }

  const problems = await problemsIn(
    head,
    readable.map(({ path }) => path),
    options,
  );
  const refused: { file: FileChange; text: string; problem: Problem }[] = [];
  for (const [index, file] of readable.entries()) {
    const problem = problems[index];
    if (!problem) continue;
    const text = (await head.text(file.path)) ?? "";
    const isTemplate = file.path.includes("{{") || /^\s*\{%.*%\}|\{\{-?\s*cookiecutter\./m.test(text);
    const reason = isTemplate ? "it is a template, not yet Python" : await excuseFor(text, problem, options);
    if (reason) skipped.push({ check: file.path, reason });
    else refused.push({ file, text, problem });
  }

  const before = await problemsIn(
    base,
    refused.map(({ file }) => file.basePath ?? file.path),
    options,
  );
  return {
    findings: refused.map(({ file, text, problem }, index) =>
      findingOf(file, splitLines(text).length, problem, before[index]),
    ),
    skipped,
    broken: refused.map(({ file }) => file.path),
    unreadable: skipped.map(({ check }) => check),
  };
}
