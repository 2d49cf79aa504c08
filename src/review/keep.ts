/** Turns stored witnesses into files for the project's tests. Each is run first, as it will be saved. */
import type { Change } from "../change/change.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import type { Stored } from "../propose/store.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { digestOf } from "../trace/stamps.ts";
import { passes, repeating } from "../witness/executor.ts";
import { errorText } from "../witness/verdicts.ts";
import { type BenchOptions, onBench } from "./bench.ts";

export interface Kept {
  path: string;
  text: string;
  /** Why it is not fit to be saved. */
  fault?: string;
}

const FUTURE = /^from __future__ .*\n/gm;

function testFolder(paths: readonly string[]): string {
  const hasFolder = (name: string): boolean => paths.some((path) => path.startsWith(`${name}/`) && isTestFile(path));
  return hasFolder("test") && !hasFolder("tests") ? "test" : "tests";
}

/** A script becomes the body of a test. pytest does not put the repository on the search path, so the file does. */
function fileOf({ definitions: [definition = ""], text, test, writtenBy }: Stored, paths: readonly string[]) {
  const name = definition.replace(/.*:/, "").replace(/\W+/g, "_").toLowerCase();
  const roots = paths.some((path) => path.startsWith("src/") && path.endsWith(".py")) ? ["", ' / "src"'] : [""];
  const source = text.replace(FUTURE, "").trim();
  const lines = [
    `# Written by ${writtenBy ? "a language model" : "dgr-hook"}, and kept with \`dgr-hook keep\`.`,
    ...(text.match(FUTURE) ?? []).map((line) => line.trim()),
    "import pathlib\nimport sys\n",
    `sys.path[:0] = [${roots.map((below) => `str(pathlib.Path(__file__).resolve().parents[1]${below})`).join(", ")}]\n`,
    test ? source : `\ndef test_${name}():\n${source.replace(/^(?=.)/gm, "    ")}`,
  ];
  const path = `${testFolder(paths)}/test_${name}_${digestOf([text, test]).slice(0, 6)}.py`;
  return { path, text: `${lines.join("\n")}\n`, test: test ?? `test_${name}` };
}

export async function testFilesOf(change: Change, options: BenchOptions, stored: readonly Stored[]): Promise<Kept[]> {
  const files = stored.map((each) => fileOf(each, change.head.paths));
  const kept: Kept[] = [];
  const facts = { change, changes: await ChangedLines.of(change) };
  const how = { isUntrusted: stored.some(({ writtenBy }) => writtenBy), texts: files.map(({ text }) => text) };
  await onBench(facts, options, how, async ({ executor }) => {
    const results = await Promise.all(files.map((file) => executor.execute("head", repeating([file], "pass"))));
    for (const [index, { path, text }] of files.entries()) {
      const [result] = results[index] ?? [];
      const fault =
        result?.status === "passed" ? "it passes only in some runs" : `it fails: ${result && errorText(result)}`;
      kept.push({ path, text, fault: passes(result) ? undefined : fault });
    }
    return {};
  });
  return kept;
}
