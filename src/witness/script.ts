import type { Tree } from "../change/tree.ts";
import type { WitnessRecord } from "../finding/finding.ts";
import { FIRST_LINE } from "../trace/reproduction/script.ts";

/** The witness as a file to run at the top of the repository. */
export function witnessScript({ text, test, writtenBy }: WitnessRecord, head: Tree): string {
  const warning = writtenBy
    ? ["# A language model wrote it. Read it first: when you run it, nothing confines it."]
    : [];
  const hasSource = head.paths.some((path) => path.startsWith("src/") && path.endsWith(".py"));
  const [, future = "", rest = ""] = /^(.*^from __future__ [^\n]*\n)?(.*)$/ms.exec(text.trimEnd()) ?? [];
  const searchPath = hasSource ? 'import sys\n\nsys.path.insert(1, "src")\n' : "";
  const isPlain = new RegExp(`^def ${test}\\((\\s*\\w+\\s*=.*)?\\)`, "m").test(text) && !/^\s*@/m.test(text);
  const call = isPlain ? `${test}()` : `raise SystemExit(__import__("pytest").main([__file__ + "::${test}"]))`;
  const main = test ? `\n\n\nif __name__ == "__main__":\n    ${call}` : "";
  return `${[FIRST_LINE, ...warning].join("\n")}\n${future}${searchPath}${rest}${main}\n`;
}
