import { calledName } from "../python/call-arguments.ts";
import { bindingsOf, isNamed, lastName } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { suggests } from "../python/vocabulary.ts";
import { isNotebookPath, isTestFile } from "../source/file-kinds.ts";
import { assembles, type Framework, frameworksIn, runsModels } from "./frameworks.ts";
import { bare, type Definition, type Reference, referencesIn } from "./outline.ts";
import type { ProjectIndex } from "./project-index.ts";

const EXPECTS_FAILURE = /^(raises|assertRaises\w*|xfail|expectedFailure)$/;
const FILES_SEARCHED_FOR_A_MODEL = 30;

export const trains = (node: PlainNode): boolean =>
  node.find("call").some((call) => /^(backward|fit)$/.test(calledName(call)));

export function needsArguments({ nodes: [node] }: Definition): boolean {
  const parameters = bare(node).child("parameters")?.children ?? [];
  return parameters.some((each) => each.is("identifier", "typed_parameter") && !each.text.startsWith("*"));
}

/** The tests that a definition is or holds, leaving out those that expect to fail. */
export function testsIn(definition: Definition): string[] {
  const { kind, name, path, nodes } = definition;
  const nameOf = (node: PlainNode): string => bare(node).child("name")?.text ?? "";
  const isExcused = (use: PlainNode): boolean =>
    EXPECTS_FAILURE.test(lastName(use)) || isNamed(use, /(mark|unittest)\.skip$/);
  const isTest = (node: PlainNode): boolean =>
    /^_?test/.test(nameOf(node)) && !node.find("identifier", "attribute").some(isExcused);
  if (kind === "function") return isTest(nodes[0]) && (isTestFile(path) || !needsArguments(definition)) ? [name] : [];
  const methods = kind === "class" && isTestFile(path) ? bare(nodes[0]).child("body")?.children : [];
  return (methods ?? []).filter(isTest).map((method) => `${name}.${nameOf(method)}`);
}

/** The expressions that a function returns, and those assigned to the names that they start with. */
function returnedBy(definition: PlainNode): PlainNode[] {
  const results = definition.find("return_statement").flatMap(({ children }) => children);
  const names = results.flatMap((result) => result.find("identifier").filter(({ start }) => start === result.start));
  const texts = new Set<string | undefined>(names.map(({ text }) => text));
  const assigned = definition.find("assignment").filter((node) => texts.has(node.child("left")?.text));
  return [...results, ...assigned.flatMap((node) => node.child("right") ?? [])];
}

/** Tells models, the functions that build them and the scripts that run them. Ask one thing at a time. */
export class Roles {
  private readonly known = { model: new Map<Definition, Framework | undefined>(), factory: new Map() };

  constructor(private readonly index: ProjectIndex) {}

  private async remembered(role: "model" | "factory", key: Definition, find: () => Promise<Framework | undefined>) {
    const memory: Map<Definition, Framework | undefined> = this.known[role];
    // Definitions may refer to each other in a circle.
    if (!memory.has(key)) memory.set(key, undefined).set(key, await find());
    return memory.get(key);
  }

  private async frameworksOf(path: string): Promise<Framework[]> {
    return frameworksIn(await this.index.outline(path));
  }

  /** The framework of a model class; nothing for any other definition. */
  model(definition: Definition): Promise<Framework | undefined> {
    const { path, nodes } = definition;
    return this.remembered("model", definition, async () => {
      for (const written of bare(nodes[0]).child("superclasses")?.children ?? []) {
        let found = (await this.frameworksOf(path)).find(({ base }) => isNamed(written, base));
        for (const reference of found ? [] : referencesIn([written])) {
          const parent = await this.index.lookUp(path, reference);
          found ??= parent && (await this.model(parent));
        }
        if (found) return found;
      }
      return undefined;
    });
  }

  /** The framework of the model that a function returns. */
  factory(definition: Definition): Promise<Framework | undefined> {
    const { kind, name, path, nodes } = definition;
    return this.remembered("factory", definition, async () => {
      const frameworks = await this.frameworksOf(path);
      if (isTestFile(path)) return undefined;
      if (kind === "class") return frameworks.find((each) => each.hasHolders && assembles(each, nodes[0]));
      // A function that trains and returns the model is a script's body, and no way to build one.
      if (kind !== "function" || /^(main|train|fit)$/.test(name) || trains(nodes[0])) return undefined;
      const results = returnedBy(nodes[0]);
      const assembled = frameworks.find((each) => results.some((result) => assembles(each, result)));
      return assembled ?? this.builtBy(path, referencesIn(results), true);
    });
  }

  private async builtBy(path: string, references: Reference[], throughTables: boolean): Promise<Framework | undefined> {
    for (const reference of references) {
      const used = await this.index.lookUp(path, reference);
      const isTable = used?.kind === "value" && throughTables;
      const found = isTable
        ? await this.builtBy(used.path, referencesIn(used.nodes), false)
        : used && ((await this.model(used)) ?? (await this.factory(used)));
      if (found) return found;
    }
    return undefined;
  }

  /** Whether a file's top level does something, rather than only define. */
  async runsWhenExecuted({ path, nodes }: Definition): Promise<boolean> {
    if (/(^|\/)(setup|conftest|__init__)\.py$/.test(path)) return false;
    // An experiment may be named like a test file, but tests have no command line.
    const hasOptions = nodes.some((node) => node.find("call").some((call) => calledName(call) === "parse_args"));
    if (isTestFile(path) && !hasOptions) return false;
    if (isNotebookPath(path) || referencesIn(nodes).some(({ name }) => name === "__main__")) return true;
    const callees = nodes.flatMap((node) => node.find("call")).flatMap((call) => call.child("function") ?? []);
    const isEntry = (callee: PlainNode): boolean =>
      suggests(callee.text, "entryPoint") && bindingsOf(callee).some(({ node }) => node.is("function_definition"));
    const frameworks = await this.frameworksOf(path);
    return (
      callees.some(isEntry) ||
      nodes.some((node) => trains(node) || frameworks.some((each) => runsModels(each, node))) ||
      !!(await this.builtBy(path, referencesIn(callees), false))
    );
  }

  /** The framework of the models that a file can get at. */
  async within(path: string): Promise<Framework | undefined> {
    for await (const file of this.index.closureOf(path, FILES_SEARCHED_FOR_A_MODEL)) {
      const outline = await this.index.outline(file);
      let found: Framework | undefined;
      for (const definition of outline.definitions) found ??= await this.model(definition);
      found ??= frameworksIn(outline).find((each) => outline.module && runsModels(each, outline.module));
      if (found) return found;
    }
    return undefined;
  }
}
