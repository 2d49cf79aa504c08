/** The project's own tests, as witnesses for the definitions that they name. */
import { posix } from "node:path";
import type { Tree } from "../change/tree.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import { bare } from "../select/outline.ts";
import { isInstalledPath, isTestFile } from "../source/file-kinds.ts";
import { LIMITS } from "../support/limits.ts";
import type { Site } from "../trace/protocol.ts";
import { type Suspicion, testsAmong } from "../witness/suspicion.ts";

const MOST_FILES_READ = 24;
const MOST_FILES = 3;
const MOST_TESTS_OF_A_FILE = 6;
const MOST_CHANGED_TESTS = 40;
const MOST_CASES = 6;
const CHANGED = 100;

/** A line to get to, with the names of the class and the function around it. */
export interface Wanted extends Site {
  names: string[];
}

const stemOf = (path: string): string => posix.basename(path, ".py").replace(/^test_|_test$/, "");
const nameOf = (node: PlainNode): string => bare(node).child("name")?.text ?? "";

/** How much a test says about the wanted lines: it holds one, or names their definitions, or its file is named for theirs. */
function scoreOf(test: PlainNode, wanted: readonly Wanted[], fileWords: ReadonlySet<string>): number {
  const words = new Set(test.find("identifier").map(({ text }) => text));
  const scores = wanted.map(({ path, line, names }) => {
    if (path === test.path) return test.line <= line && line <= test.endLine ? CHANGED : 0.5;
    const [outer = ""] = names;
    const isNamesake = stemOf(path) === stemOf(test.path);
    const named = names.filter((name) => words.has(name) || nameOf(test).includes(name));
    return Number(isNamesake) + (isNamesake || fileWords.has(outer) ? 2 * named.length : 0);
  });
  return Math.max(...scores);
}

async function testsOf(head: Tree, path: string, wanted: readonly Wanted[]) {
  const text = ((head.size(path) ?? 0) <= LIMITS.sourceBytes && (await head.text(path))) || "";
  const fileWords = new Set(text.match(/\w+/g));
  const tests = testsAmong((await parsePlain(path, text))?.children ?? []).map(({ test, node }) => ({
    test,
    score: scoreOf(node, wanted, fileWords),
  }));
  const ranked = tests.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const chosen = ranked.filter(({ score }, at) => at < (score === CHANGED ? MOST_CHANGED_TESTS : MOST_TESTS_OF_A_FILE));
  const suspicions = chosen.map(
    ({ test }): Suspicion => ({
      name: `${path}::${test}`,
      witness: { path, text, test, cases: MOST_CASES },
      origin: "tests",
      ground: "made",
    }),
  );
  return { score: ranked[0]?.score ?? 0, suspicions };
}

/** One list for each file, the most telling first. */
export async function testsFor(head: Tree, wanted: readonly Wanted[]): Promise<Suspicion[][]> {
  const outer = [...new Set(wanted.flatMap(({ path, names }) => (isTestFile(path) ? [] : names.slice(0, 1))))];
  const stems = new Set(wanted.map(({ path }) => stemOf(path)));
  const paths = [
    ...wanted.map(({ path }) => path),
    ...head.paths.filter((path) => stems.has(stemOf(path))),
    ...(outer.length > 0 ? await head.mentioning(outer) : []),
  ].filter((path) => isTestFile(path) && !isInstalledPath(path));
  const files = await Promise.all(
    [...new Set(paths)].slice(0, MOST_FILES_READ).map((path) => testsOf(head, path, wanted)),
  );
  return files
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_FILES)
    .map(({ suspicions }) => suspicions);
}
