import { execFile } from "node:child_process";
import { parsePython, type SyntaxNode } from "./parser.ts";

export interface SyntaxProblem {
  line: number;
  message: string;
}

function firstFault(node: SyntaxNode): SyntaxNode {
  let fault = node;
  for (let inner: SyntaxNode | null | undefined = node; inner; ) {
    fault = inner;
    inner = fault.children.find((child) => child?.hasError || child?.isMissing);
  }
  return fault;
}

/** What the bundled grammar says. It accepts some code that Python refuses, and now and then refuses valid code. */
export async function grammarProblem(text: string): Promise<SyntaxProblem | undefined> {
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

// Compiling runs none of the code. The flag allows a notebook's top-level `await`.
const COMPILE = `
import sys
for index, source in enumerate(sys.stdin.buffer.read().decode("utf-8").split("\\0")):
    try:
        compile(source, "<source>", "exec", flags=0x2000, dont_inherit=True)
    except SyntaxError as error:
        sys.stdout.buffer.write(("%d %d %s\\0" % (index, error.lineno or 1, error.msg)).encode("utf-8", "replace"))
    except (RecursionError, MemoryError, ValueError):
        pass
sys.stdout.buffer.write(b"done")
`;

/** What Python itself says about each text, in one process; nothing at all if it could not be asked. */
export function compilerProblems(
  python: string,
  texts: readonly string[],
  signal?: AbortSignal,
): Promise<(SyntaxProblem | undefined)[] | undefined> {
  return new Promise((resolve) => {
    const args = ["-I", "-S", "-W", "ignore", "-c", COMPILE];
    const child = execFile(python, args, { signal, maxBuffer: Number.POSITIVE_INFINITY }, (error, output) => {
      if (error || !output.endsWith("done")) return resolve(undefined);
      const problems: (SyntaxProblem | undefined)[] = texts.map(() => undefined);
      for (const [, index, line, message = ""] of output.matchAll(/(\d+) (\d+) ([^\0]*)\0/g)) {
        problems[Number(index)] = { line: Number(line), message };
      }
      resolve(problems);
    });
    // A process that ends early is reported through its exit status.
    child.stdin?.on("error", () => undefined).end(texts.map((text) => text.replaceAll("\0", "\x01")).join("\0"));
  });
}
