/** Which files a change can break, and which of them are deep-learning code. */
import { posix } from "node:path";
import { resolveModule } from "../python/module-paths.ts";
import { joinedName } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { fileOf, type SourceFile } from "../python/source-file.ts";
import { FRAMEWORKS } from "../select/frameworks.ts";
import { isInstalledPath } from "../source/file-kinds.ts";
import { holdsWordOf } from "../support/text-search.ts";
import { flatMapInTurns } from "../support/turns.ts";
import type { Project } from "../values/project.ts";
import { writtenParameters } from "./checks/calls.ts";
import { nameOf } from "./earlier.ts";
import { membersOf } from "./members.ts";
import { isTuple, returnedBy } from "./returns.ts";

const LIBRARIES = new Set(FRAMEWORKS.flatMap(({ imports }) => imports));
const MOST_NEIGHBOURS = 20;

const moduleName = (path: string): string => posix.basename(path.replace(/\/__init__\.py$/, ""), ".py");

function definitionIn(scope: PlainNode | undefined, name: string): PlainNode | undefined {
  return (
    scope &&
    fileOf(scope)
      .scopes.boundIn(scope, name)
      .findLast(({ kind }) => kind === "definition")?.node
  );
}

/** Whether a call that fitted the old function may not fit the new. Optional parameters at the end break none. */
function breaksCallers(old: PlainNode, now: PlainNode): boolean {
  if (old.text === now.text) return false;
  const [before, after] = [writtenParameters(old), writtenParameters(now)];
  const isExtended =
    before.every((each, at) => each === after[at]) && after.slice(before.length).every((each) => /[=*]/.test(each));
  const lengths = (definition: PlainNode): string =>
    [...new Set(returnedBy(definition).map((each) => (isTuple(each) ? each.children.length : 1)))].sort().join();
  return !isExtended || lengths(old) !== lengths(now);
}

/** The words by which other files reach what the change took from a class. */
function brokenInClass(old: PlainNode, now: PlainNode): string[] {
  if (old.text === now.text) return [];
  const [before, after] = [membersOf(old).named, membersOf(now).named];
  const broken = [...before].filter(([name, node]) => {
    const other = after.get(name);
    return !other || (node.is("function_definition") && other.is("function_definition") && breaksCallers(node, other));
  });
  const isRequiredField = ([name, node]: [string, PlainNode]): boolean =>
    !before.has(name) && node.is("assignment") && !node.child("right");
  const isCalledByName = ([name, node]: [string, PlainNode]): boolean =>
    /^(__\w+__|forward)$/.test(name) || node.is("assignment");
  const isWhole =
    broken.some(isCalledByName) ||
    [...after].some(isRequiredField) ||
    old.child("superclasses")?.text !== now.child("superclasses")?.text;
  return [
    ...broken.flatMap(([name]) => (/^(__\w+__|forward)$/.test(name) ? [] : [name])),
    ...(isWhole ? [nameOf(old)] : []),
  ];
}

function brokenWords(old: SourceFile, now: SourceFile | undefined): string[] {
  if (!now) return [moduleName(old.path)];
  const words = old.scopes.allIn(old.root).flatMap(({ name, node, kind }) => {
    if (now.scopes.boundIn(now.root, name).length === 0) return [name];
    const other = kind === "definition" ? definitionIn(now.root, name) : undefined;
    if (other?.type !== node.type) return [];
    return node.is("class_definition") ? brokenInClass(node, other) : breaksCallers(node, other) ? [name] : [];
  });
  // A factory or a subclass passes a class on under another name.
  const classes = new Set(words.filter((word) => definitionIn(now.root, word)?.is("class_definition")));
  const passesOn = (node: PlainNode): boolean => {
    const parts = node.is("class_definition") ? [node.child("superclasses")] : returnedBy(node);
    return parts.some((part) => part?.find("identifier").some(({ text }) => classes.has(text)));
  };
  const definitions = classes.size > 0 ? now.scopes.allIn(now.root).filter(({ kind }) => kind === "definition") : [];
  return [...words, ...definitions.filter(({ node }) => passesOn(node)).map(({ name }) => name)];
}

const IMPORT = /^[ \t]*(?:from\s+([\w.]+)\s+)?import\s*(\([^)]*|(?:.*\\\n)*.*)/gm;

/** Goes by the text, to spare parsing the files that cannot matter. The targets need not be in the tree any more. */
async function mayImport({ tree }: Project, path: string, targets: ReadonlySet<string>): Promise<boolean> {
  const files = { has: (each: string) => targets.has(each) || tree.has(each) };
  const stems = new Set([...targets].map(moduleName));
  const modules = [...((await tree.text(path)) ?? "").matchAll(IMPORT)].flatMap(([, from, names = ""]) => {
    const listed = names.match(/[\w.]+/g) ?? [];
    return from ? [from, ...listed.map((name) => joinedName(from, name))] : listed;
  });
  const isNamed = (module: string): boolean => module.endsWith(".") || stems.has(module.split(".").at(-1) ?? "");
  return modules.some((module) => isNamed(module) && targets.has(resolveModule(files, path, module) ?? ""));
}

async function importersAmong(
  project: Project,
  paths: readonly string[],
  targets: ReadonlySet<string>,
): Promise<string[]> {
  const own = paths.filter((path) => !isInstalledPath(path) && !project.tree.borrowed?.has(path));
  const imports = await Promise.all(own.map((path) => mayImport(project, path, targets)));
  return own.filter((_, at) => imports[at]);
}

/** The files that name something which the change broke in this one, and import it or a file that passes it on. */
export async function dependentsOf(project: Project, old: SourceFile, now: SourceFile | undefined): Promise<string[]> {
  const words = [...new Set(brokenWords(old, now))];
  if (words.length === 0) return [];
  const homes = new Set([old.path]);
  for (let folder = posix.dirname(old.path); folder !== "."; folder = posix.dirname(folder)) {
    if (await mayImport(project, `${folder}/__init__.py`, homes)) homes.add(`${folder}/__init__.py`);
  }
  const usesAny = holdsWordOf(words);
  const mentioning = await project.tree.mentioning(words);
  const texts = await Promise.all(mentioning.map((path) => project.tree.text(path)));
  const naming = await flatMapInTurns(mentioning.entries(), ([at, path]) => (usesAny(texts[at] ?? "") ? [path] : []));
  const direct = await importersAmong(project, naming, homes);
  return [...direct, ...(await importersAmong(project, naming, new Set(direct)))];
}

const importsFramework = (file: SourceFile | undefined): boolean =>
  !!file?.scopes.imports.some(({ module = "" }) => LIBRARIES.has(module.split(".")[0] ?? ""));

function importedPaths({ tree }: Project, { path, scopes }: SourceFile): string[] {
  const modules = scopes.imports.flatMap(({ module = "", member, loads }) => [
    loads ?? module,
    joinedName(module, member),
  ]);
  return [...new Set(modules.flatMap((module) => resolveModule(tree, path, module) ?? []))];
}

/** Whether a file imports a framework, or imports or is imported by a file that does. */
export async function isDeepLearning(project: Project, path: string): Promise<boolean> {
  const file = await project.file(path);
  if (!file || importsFramework(file)) return file !== undefined;
  for (const imported of importedPaths(project, file).slice(0, MOST_NEIGHBOURS)) {
    if (importsFramework(await project.file(imported))) return true;
  }
  const users = await importersAmong(project, await project.tree.mentioning([moduleName(path)]), new Set([path]));
  for (const user of users.slice(0, MOST_NEIGHBOURS)) {
    if (importsFramework(await project.file(user))) return true;
  }
  return false;
}

/** The `modular_*.py` of transformers is a template with rules of its own. What runs is generated from it. */
export function isTemplate({ tree }: Project, path: string): boolean {
  const generated = path.replace(/(^|\/)modular_(\w+\.py)$/, "$1modeling_$2");
  return generated !== path && tree.has(generated);
}
