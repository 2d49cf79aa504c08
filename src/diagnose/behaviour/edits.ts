/** The parts of a change that could alter behaviour, and so must be in a comparison before it is called the same. */
import { posix } from "node:path";
import type { Tree } from "../../change/tree.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { executedStatementOf, nodesOnLine, statementOf } from "../../python/statements.ts";
import { isModelConfig } from "../../select/affected.ts";
import { bare } from "../../select/outline.ts";
import type { Target } from "../../select/plan.ts";
import { isTestFile } from "../../source/file-kinds.ts";
import { groupBy } from "../../support/collections.ts";
import type { Comparison } from "../../trace/compare.ts";
import type { Site } from "../../trace/protocol.ts";
import type { ChangedLine, RemovedLine } from "../changed-lines.ts";
import { codeFiles } from "../code-files.ts";
import type { Case } from "../problem.ts";

/** Each is looked up in base's syntax. The rest of a larger removal counts as left out. */
const MOST_REMOVED = 1000;
const MOST_NEW_DEFINITIONS = 10;

/** Its line is head's. */
export interface Edit extends Site {
  /** A statement, or a definition whose header changed. A line of a configuration has none. */
  node?: PlainNode;
  /** The node is base's. */
  isRemoved?: boolean;
  /** The outermost definition around it. */
  owner?: string;
}

export const isDefinition = (node: PlainNode): boolean => node.is("function_definition", "class_definition");
export const isImport = (node: PlainNode): boolean => node.is("import_statement", "import_from_statement");
export const nameOfDefinition = (node: PlainNode | undefined): string => node?.child("name")?.text ?? "";

function ownerOf(node: PlainNode): string | undefined {
  if (node.parent?.parent) return ownerOf(node.parent);
  return isDefinition(bare(node)) ? nameOfDefinition(bare(node)) : undefined;
}

function unitOf(node: PlainNode | undefined): PlainNode | undefined {
  const whole = node && bare(statementOf(node));
  return whole && isDefinition(whole) ? whole : executedStatementOf(node);
}

/** A header without its annotations. */
function signatureOf(definition: PlainNode): string {
  const parameters = definition.child("parameters")?.children ?? [];
  const words = parameters.map((each) => `${(each.children[0] ?? each).text}=${each.child("value")?.text}`);
  return [nameOfDefinition(definition), definition.child("superclasses")?.text, ...words].join();
}

/** The top-level definitions and the methods, by their qualified names. */
function definitionsIn(scope: PlainNode | undefined, prefix = ""): [string, PlainNode][] {
  return (scope?.children ?? []).flatMap((node): [string, PlainNode][] => {
    const [definition, name] = [bare(node), prefix + nameOfDefinition(bare(node))];
    const methods = definition.is("class_definition") ? definitionsIn(definition.child("body"), `${name}.`) : [];
    return isDefinition(definition) ? [[name, node], ...methods] : [];
  });
}

/** Those of either side that cannot alter anything: they were only moved, or are new and named nowhere else. */
async function idleDefinitions(
  tree: Tree,
  base: PlainNode | undefined,
  head: PlainNode | undefined,
): Promise<Set<PlainNode>> {
  const before = new Map(definitionsIn(base));
  const idle = new Set<PlainNode>();
  let searches = 0;
  for (const [name, node] of definitionsIn(head)) {
    const old = before.get(name);
    if (old?.text === node.text) idle.add(old).add(node);
    // A decorator may register it, and a method may be a library's hook.
    if (old || name.includes(".") || !isDefinition(node) || searches++ >= MOST_NEW_DEFINITIONS) continue;
    const around = node.source.slice(0, node.start) + node.source.slice(node.end);
    if (!around.includes(name) && (await tree.mentioning([name])).every((path) => path === node.path)) idle.add(node);
  }
  return idle;
}

async function editsInFile(
  { change }: Case,
  path: string,
  lines: readonly ChangedLine[],
  removed: readonly RemovedLine[],
): Promise<Edit[]> {
  const basePath = change.files.find((file) => file.path === path)?.basePath;
  const head = await parsePlain(path, (await change.head.text(path)) ?? "");
  const base = basePath ? await parsePlain(basePath, (await change.base.text(basePath)) ?? "", head) : undefined;
  const inBase = (line: number): PlainNode | undefined => base && unitOf(nodesOnLine(base, line)[0]);
  const idle = await idleDefinitions(change.head, base, head);
  const isIdle = (node: PlainNode | undefined): boolean => !!node && (idle.has(node) || isIdle(node.parent));

  /** An import that only adds or drops names shows in the lines that use them. */
  const mayMatter = (node: PlainNode, { hunk, row, text, pieces }: ChangedLine): boolean => {
    if (isImport(node)) return pieces.some((piece) => piece.old && piece.text);
    const old = isDefinition(node) && !text.startsWith("@") && hunk.written.find((each) => each.row === row)?.old;
    const before = old && inBase(old.line);
    return !before || signatureOf(before) !== signatureOf(node);
  };
  const written = lines.flatMap((line) => {
    const node = unitOf(line.statement);
    return node && !isIdle(node) && mayMatter(node, line) ? [{ node, hunk: line.hunk }] : [];
  });

  // What replaced a statement answers for it, and a definition that is gone has left its users to answer.
  const replaced = new Set(written.flatMap(({ node, hunk }) => (isDefinition(node) || isImport(node) ? [] : [hunk])));
  const kept = new Set(head?.children.map(ownerOf));
  const hunks = [...new Set(removed.map(({ hunk }) => hunk))].filter((hunk) => !replaced.has(hunk));
  const lost = hunks
    .flatMap((hunk) => hunk.removed)
    .flatMap(({ old, line }, at): Edit[] => {
      if (at >= MOST_REMOVED) return [{ path, line, isRemoved: true }];
      const node = old.tokens.length > 0 ? inBase(old.line) : undefined;
      const owner = node && ownerOf(node);
      const isHeader = node && isDefinition(node) && old.tokens[0]?.word !== "@";
      return node && !isIdle(node) && !isImport(node) && !isHeader && (!owner || kept.has(owner))
        ? [{ path, line, node, owner, isRemoved: true }]
        : [];
    });
  const nodes = [...new Set(written.map(({ node }) => node))];
  return [...nodes.map((node) => ({ path, line: node.line, node, owner: ownerOf(node) })), ...lost];
}

/** Tests are no part of a model's behaviour. */
export async function editsToCompare(
  facts: Case,
  targets: readonly Target[],
  comparisons: readonly Comparison[],
): Promise<Edit[]> {
  const { change, changes } = facts;
  const runs = comparisons.map(({ head }) => head);
  const [written, removed] = [groupBy(changes.lines, ({ path }) => path), groupBy(changes.removed, ({ path }) => path)];
  const code = await codeFiles(facts, targets, runs);
  const traced = new Set(runs.flatMap((run) => [...run.reached, ...run.unreached]).map(({ path }) => path));
  const tests = new Set(targets.flatMap(({ kind, path, name }) => (kind === "test" ? [`${name} ${path}`] : [])));
  const edits: Edit[][] = [];
  for (const path of new Set([...written.keys(), ...removed.keys()])) {
    const [lines, lost] = [written.get(path) ?? [], removed.get(path) ?? []];
    if (code.has(path) && !isTestFile(path)) edits.push(await editsInFile(facts, path, lines, lost));
    else if (isModelConfig(path) && (traced.has(path) || (await change.head.mentioning([posix.basename(path)])).length))
      edits.push([
        ...lines.map(({ line }) => ({ path, line })),
        ...lost.map(({ line }) => ({ path, line, isRemoved: true })),
      ]);
  }
  return edits.flat().filter(({ path, owner }) => !tests.has(`${owner} ${path}`));
}
