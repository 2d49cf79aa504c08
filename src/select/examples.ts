/** The README's examples. In a library they are often the only place where models are put together and called. */
import type { Change } from "../change/change.ts";
import { partsOnLine, statementOf } from "../python/statements.ts";
import { linesOf } from "./affected.ts";
import type { Framework } from "./frameworks.ts";
import { type Definition, outlineOf, referencesIn } from "./outline.ts";
import type { ProjectIndex } from "./project-index.ts";
import type { Roles } from "./roles.ts";

const MOST_EXAMPLES = 4;
const MOST_READ = 30;
const README = /^readme\.md$/i;
const BLOCK = /^```py(?:thon3?)?[ \t]*\n([\s\S]*?)^```/gm;

export interface Example {
  path: string;
  line: number;
  text: string;
  framework: Framework;
  models: Definition[];
  /** Whether the change wrote a part of it, or it passes a keyword that a changed line uses. */
  isAboutChange: boolean;
}

const wordsIn = (text: string): Set<string> => new Set(text.match(/[A-Za-z_]\w{2,}/g));

async function changedWords({ files }: Change, index: ProjectIndex): Promise<Set<string>> {
  const texts: string[] = [];
  for (const { path, hunks } of files.filter(({ path }) => path.endsWith(".py"))) {
    const { module } = await index.outline(path);
    for (const part of new Set(linesOf(hunks).map((line) => module && partsOnLine(module, line).at(-1)))) {
      const node = part?.descendants().at(-1);
      // Of a compound statement, or one that builds many layers, the first line says what it is about.
      if (node) texts.push(node.text, statementOf(node).text.split("\n", 1)[0] ?? "");
    }
  }
  return wordsIn(texts.join("\n"));
}

/** Those that use affected code, the most telling first. */
export async function examplesFor(
  change: Change,
  index: ProjectIndex,
  roles: Roles,
  affected: ReadonlyMap<Definition, unknown>,
): Promise<Example[]> {
  const path = change.head.paths.find((each) => README.test(each));
  const page = (path && affected.size > 0 && !change.everything && (await change.head.text(path))) || "";
  const names = new Set([...affected.keys()].map(({ name }) => name));
  const blocks = [...page.matchAll(BLOCK)]
    .map(({ 1: text = "", index: at }) => ({
      text,
      line: page.slice(0, at).split("\n").length + 1,
      words: wordsIn(text),
    }))
    .filter(({ words }) => words.has("import") && [...words].some((word) => names.has(word)));
  if (!path || blocks.length === 0) return [];

  const changed = [...(await changedWords(change, index))];
  const before = (await change.base.text(path)) ?? "";
  /** A word that few of them hold says more. */
  const ranked = <T extends { words: Set<string>; text: string }>(all: T[]): T[] => {
    const weights = changed.map((word) => [word, 1 / all.filter(({ words }) => words.has(word)).length] as const);
    const score = ({ words, text }: T): number =>
      weights.reduce((sum, [word, weight]) => sum + (words.has(word) ? weight : 0), before.includes(text) ? 0 : 1);
    const scores = new Map(all.map((each) => [each, score(each)]));
    return all.toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0));
  };

  const found = [];
  for (const { text, line } of ranked(blocks).slice(0, MOST_READ)) {
    const { module } = await outlineOf(path, text);
    const used: Definition[] = [];
    for (const reference of referencesIn(module ? [module] : []).filter(({ isImported }) => isImported)) {
      const definition = await index.lookUp(path, reference);
      if (definition && (await roles.model(definition))) used.push(definition);
    }
    const reached = used.find((each) => affected.has(each));
    const framework = reached && (await roles.model(reached));
    if (!framework) continue;
    // A model that is handed an affected one may reach into it.
    const wrappers = used.filter((each) => !change.files.some((file) => file.path === each.path));
    const attributes = wrappers.flatMap(({ nodes: [node] }) => node.find("attribute").map((each) => each.text));
    const keywords = module?.find("keyword_argument").map((each) => each.child("name")?.text ?? "") ?? [];
    const isAboutChange = !before.includes(text) || keywords.some((keyword) => changed.includes(keyword));
    const words = wordsIn([...keywords, ...attributes].join(" "));
    found.push({ path, line, text, framework, models: used, isAboutChange, words });
  }
  return ranked(found).slice(0, MOST_EXAMPLES);
}
