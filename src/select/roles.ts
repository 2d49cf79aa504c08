import type { PlainNode } from "../python/plain-tree.ts";
import { isNotebookPath } from "../source/file-kinds.ts";
import { type Framework, frameworkOfBase, frameworksIn } from "./frameworks.ts";
import { bare, type Definition, wordsIn } from "./outline.ts";
import type { ProjectIndex } from "./project-index.ts";

const EXPECTS_FAILURE = /\braises\b|assertRaises|xfail|expectedFailure|mark\.skip\b|unittest\.skip\b/;
const TRAINS = /\.(backward|fit)\(/;
const FILES_SEARCHED_FOR_A_MODEL = 30;

function remembered<T>(
  memory: Map<Definition, Promise<T | undefined>>,
  key: Definition,
  find: () => Promise<T | undefined>,
) {
  const known = memory.get(key);
  if (known) return known;
  // Definitions may refer to each other in a circle.
  memory.set(key, Promise.resolve(undefined));
  return find().then((found) => {
    memory.set(key, Promise.resolve(found));
    return found;
  });
}

function runsModels({ assembly, drives }: Framework, text: string): boolean {
  return assembly.test(text) || !!drives?.test(text);
}

export function needsArguments(definition: Definition): boolean {
  const parameters = bare(definition.nodes[0] as PlainNode).child("parameters")?.children ?? [];
  return parameters.some(({ type, text }) => /^(identifier|typed_parameter)$/.test(type) && !text.startsWith("*"));
}

function isTestFile(path: string): boolean {
  return /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/.test(path);
}

/** The tests that a definition is or holds, leaving out those that expect to fail. */
export function testsIn(definition: Definition): string[] {
  const node = definition.nodes[0] as PlainNode;
  const isTest = (each: PlainNode): boolean =>
    /^_?test/.test(bare(each).child("name")?.text ?? "") && !EXPECTS_FAILURE.test(each.text);
  if (definition.kind === "function") {
    return isTest(node) && (isTestFile(definition.path) || !needsArguments(definition)) ? [definition.name] : [];
  }
  const methods = definition.kind === "class" && isTestFile(definition.path) ? bare(node).child("body")?.children : [];
  return (methods ?? []).filter(isTest).map((method) => `${definition.name}.${bare(method).child("name")?.text}`);
}

/** Tells models, the functions that build them and the scripts that run them. Ask one thing at a time. */
export class Roles {
  private readonly models = new Map<Definition, Promise<Framework | undefined>>();
  private readonly factories = new Map<Definition, Promise<Framework | undefined>>();

  constructor(private readonly index: ProjectIndex) {}

  async frameworksOf(path: string): Promise<Framework[]> {
    return frameworksIn(await this.index.outline(path));
  }

  /** The framework of a model class; nothing for any other definition. */
  model(definition: Definition): Promise<Framework | undefined> {
    return remembered(this.models, definition, async () => {
      const bases =
        definition.kind === "class" ? bare(definition.nodes[0] as PlainNode).child("superclasses") : undefined;
      for (const { text } of bases?.children ?? []) {
        const direct = frameworkOfBase(text, await this.index.outline(definition.path));
        const parent = direct ? undefined : await this.index.lookUp(definition.path, text.split(".").at(-1) ?? "");
        const found = direct ?? (parent && (await this.model(parent)));
        if (found) return found;
      }
      return undefined;
    });
  }

  /** The framework of the model that a function returns. */
  factory(definition: Definition): Promise<Framework | undefined> {
    return remembered(this.factories, definition, async () => {
      const node = definition.nodes[0] as PlainNode;
      if (definition.kind === "class" && !isTestFile(definition.path)) {
        const frameworks = await this.frameworksOf(definition.path);
        return frameworks.find(({ hasHolders, assembly }) => hasHolders && assembly.test(node.text));
      }
      // A function that trains through another and returns the model is a script's body, and no way to build one.
      if (/^(main|train|fit)$/.test(definition.name)) return undefined;
      if (definition.kind !== "function" || TRAINS.test(node.text) || isTestFile(definition.path)) return undefined;
      const results = returnedBy(node);
      const frameworks = await this.frameworksOf(definition.path);
      const assembled = frameworks.find(({ assembly }) => results.some(({ text }) => assembly.test(text)));
      return assembled ?? (await this.builtIn(definition.path, wordsIn(results)));
    });
  }

  private async builtIn(path: string, words: Iterable<string>, depth = 1): Promise<Framework | undefined> {
    for (const word of words) {
      const used = await this.index.lookUp(path, word);
      const table = used?.kind === "value" && depth > 0 ? await this.builtIn(used.path, used.uses, 0) : undefined;
      const found = table ?? (used && ((await this.model(used)) ?? (await this.factory(used))));
      if (found) return found;
    }
    return undefined;
  }

  /** Whether a file's top level does something, rather than only define. */
  async runsWhenExecuted(script: Definition): Promise<boolean> {
    if (isTestFile(script.path) || /(^|\/)(setup|conftest|__init__)\.py$/.test(script.path)) return false;
    if (isNotebookPath(script.path) || script.uses.has("__main__")) return true;
    const calls = script.nodes.flatMap((node) => node.descendants()).filter(({ field }) => field === "function");
    const called = wordsIn(calls);
    const { definitions } = await this.index.outline(script.path);
    const frameworks = await this.frameworksOf(script.path);
    return (
      definitions.some(
        ({ kind, name }) => kind === "function" && called.has(name) && /main|train|run|test/.test(name),
      ) ||
      script.nodes.some(({ text }) => TRAINS.test(text) || frameworks.some((each) => runsModels(each, text))) ||
      (await this.builtIn(script.path, called, 0)) !== undefined
    );
  }

  /** The framework of the models that a file can get at. */
  async within(path: string): Promise<Framework | undefined> {
    const seen = new Set([path]);
    for (const file of seen) {
      const { definitions, text } = await this.index.outline(file);
      for (const definition of definitions) {
        const found = await this.model(definition);
        if (found) return found;
      }
      const assembled = (await this.frameworksOf(file)).find((each) => runsModels(each, text));
      if (assembled) return assembled;
      if (seen.size < FILES_SEARCHED_FOR_A_MODEL) for (const next of await this.index.importedBy(file)) seen.add(next);
    }
    return undefined;
  }
}

/** The expressions that a function returns, and those assigned to the names that it returns. */
function returnedBy(definition: PlainNode): PlainNode[] {
  const nodes = definition.descendants();
  const results = nodes.filter(({ type }) => type === "return_statement").flatMap(({ children }) => children);
  const names = new Set(results.flatMap((result) => [result.text, result.text.split(/[.(]/)[0]]));
  const assignments = nodes.filter((node) => node.type === "assignment" && names.has(node.child("left")?.text));
  return [...results, ...assignments.flatMap((node) => node.child("right") ?? [])];
}
