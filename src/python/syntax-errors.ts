import { execFile } from "node:child_process";
import { LineScanner } from "../source/python-lines.ts";
import type { SyntaxNode } from "./parser.ts";

export interface SyntaxProblem {
  line: number;
  message: string;
}

function firstFault(module: SyntaxNode): SyntaxNode {
  let fault = module;
  for (let inner: SyntaxNode | null | undefined = module; inner; ) {
    fault = inner;
    inner = fault.children.find((child) => child?.hasError || child?.isMissing);
  }
  return fault;
}

/** Python allows any indentation inside brackets, where the grammar can take a small one for the end of a block. */
function withIndentedContinuations(text: string): string {
  const scanner = new LineScanner();
  const indent = (line: string): string => {
    const indented = scanner.inBrackets ? line.trimStart().padStart(line.length + 100) : line;
    scanner.read(line);
    return indented;
  };
  return text.split("\n").map(indent).join("\n");
}

async function faultIn(text: string): Promise<SyntaxProblem | undefined> {
  const { parsePython } = await import("./parser.ts");
  const module = await parsePython(text);
  try {
    if (!module.hasError) return undefined;
    const fault = firstFault(module);
    return {
      line: fault.startPosition.row + 1,
      message: fault.isMissing ? `expected '${fault.type}'` : "invalid syntax",
    };
  } finally {
    module.tree.delete();
  }
}

/** What the bundled grammar says. It accepts some code that Python refuses, and now and then refuses valid code. */
export async function grammarProblem(text: string): Promise<SyntaxProblem | undefined> {
  const problem = await faultIn(text);
  return problem && (await faultIn(withIndentedContinuations(text))) && problem;
}

/** Syntax by the minor version of Python 3 that brought it. `unknown` marks what the grammar cannot read either. */
const NEWER_SYNTAX = [
  { minor: 10, pattern: /^\s*(match|case)\b.*:|^\s*(async\s+)?with\s*\(/ },
  { minor: 11, pattern: /^\s*except\s*\*/ },
  { minor: 11, pattern: /[\w\]]\[([^[\]]*,)?\s*\*[\w([]|\*\w+:\s*\*/, unknown: true },
  { minor: 12, pattern: /^\s*(type|class|(async\s+)?def)\s+\w+\[|^\s*type\s+\w+\s*=|\b([fF][rR]?|[rR][fF])["']/ },
  { minor: 13, pattern: /^\s*(type|class|(async\s+)?def)\s+\w+\[[^()]*?(\[.*)?=.*\]\s*[(:=]/, unknown: true },
  { minor: 14, pattern: /\b([tT][rR]?|[rR][tT])["']|^\s*except\*?\s+[\w.]+(\s*,\s*[\w.]+)+\s*:/ },
  { minor: 15, pattern: /^\s*lazy\s+(import|from)\s|[[({]\s*\*{1,2}[\w.]+\s+for\s/, unknown: true },
];

/** The release that a refused line seems to be written for, if that is newer than the one that refused it. */
export function newerPythonFor(line: string, refusedBy: number, isGrammatical: boolean): string | undefined {
  const syntax = NEWER_SYNTAX.findLast(
    ({ minor, pattern, unknown }) =>
      minor > refusedBy && (isGrammatical || unknown) && pattern.test(line.slice(0, 500)),
  );
  return syntax && `3.${syntax.minor}`;
}

export interface Source {
  /** As saved, so that Python judges the encoding too. */
  bytes: Buffer;
  /** As a notebook does. */
  allowsAwait: boolean;
}

/** A problem on line 0 is not the file's fault: Python ran out of stack or memory. */
const COMPILE = `
import sys
read, write = sys.stdin.buffer, sys.stdout.buffer.write
for header in iter(read.readline, b""):
    size, flags = map(int, header.split())
    answer = ""
    try:
        compile(read.read(size), "<source>", "exec", flags=flags, dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        answer = "%d %s" % (max(getattr(error, "lineno", 1) or 1, 1), getattr(error, "msg", error))
    except (RecursionError, MemoryError):
        answer = "0 it is nested too deeply for Python to compile"
    write(answer.replace("\\n", " ").encode("utf-8", "replace") + b"\\n")
`;
const ALLOW_TOP_LEVEL_AWAIT = 0x2000;

function problemOf(answer: string): SyntaxProblem | undefined {
  const [, line, message] = /^(\d+) (.*)/.exec(answer) ?? [];
  return message === undefined ? undefined : { line: Number(line), message };
}

/** What Python itself says about each source, running none of it; nothing at all if it could not be asked. */
export function compilerProblems(
  python: string,
  sources: readonly Source[],
  signal?: AbortSignal,
): Promise<(SyntaxProblem | undefined)[] | undefined> {
  const input = sources.flatMap(({ bytes, allowsAwait }) => [
    Buffer.from(`${bytes.length} ${allowsAwait ? ALLOW_TOP_LEVEL_AWAIT : 0}\n`),
    bytes,
  ]);
  return new Promise((resolve) => {
    const args = ["-I", "-S", "-W", "ignore", "-c", COMPILE];
    const child = execFile(python, args, { signal, maxBuffer: Number.POSITIVE_INFINITY }, (error, output) => {
      const answers = output.split("\n").slice(0, -1);
      resolve(error || answers.length !== sources.length ? undefined : answers.map(problemOf));
    });
    // A process that ends early is reported through its exit status.
    child.stdin?.on("error", () => undefined).end(Buffer.concat(input));
  });
}
