import type { Tree } from "../change/tree.ts";
import type { WitnessRecord } from "../finding/finding.ts";

export const FIRST_LINE = "# Written by dgr-hook --repro, which replaces this file as long as this line is here.";

/** A test of the project's may need its neighbours, so it is run where it stands. */
export const runningTest = (name: string): string =>
  `import pytest\n\nif status := pytest.main([${JSON.stringify(name)}]):\n    raise SystemExit(status)\n`;

function startIn(head: Tree): string {
  const hasSource = head.paths.some((path) => path.startsWith("src/") && path.endsWith(".py"));
  const folders = hasSource ? '[os.getcwd(), os.path.abspath("src")]' : "[os.getcwd()]";
  return `import os\nimport sys\n\nos.chdir(os.path.dirname(os.path.abspath(__file__)))\nsys.path[:0] = ${folders}\n\n`;
}

function callOf(test: string, text: string): string[] {
  const isPlain = new RegExp(`^def ${test}\\((\\s*\\w+\\s*=.*)?\\)`, "m").test(text) && !/^\s*@/m.test(text);
  const underPytest = `if status := __import__("pytest").main([__file__ + "::${test}"]):`;
  return isPlain ? [`${test}()`] : [underPytest, "    raise SystemExit(status)"];
}

/** The witness as a file for the top of the repository, which runs from any folder. `about` is its finding. */
export function witnessScript(
  { text, test, writtenBy }: Pick<WitnessRecord, "text" | "test" | "writtenBy">,
  about: string,
  head: Tree,
): string {
  const warning = writtenBy
    ? ["# A language model wrote it. Read it first: when you run it, nothing confines it."]
    : [];
  // Python reads an encoding from either of the first two lines, so the repository's text starts on the third.
  const comments = [FIRST_LINE, "#", `# ${about.replace(/\p{C}/gu, " ")}`, ...warning];
  const [, future = "", rest = ""] = /^(.*^from __future__ [^\n]*\n)?(.*)$/ms.exec(text.trimEnd()) ?? [];
  const main = [...(test ? callOf(test, text) : []), 'print("It works.")'].map((line) => `    ${line}\n`).join("");
  return `${comments.join("\n")}\n\n${future}${startIn(head)}${rest}\n\n\nif __name__ == "__main__":\n${main}`;
}
