/** Tells a refusal that marks the edge of a model's domain from one that leaves it no domain at all. */
import { literalOf } from "../../python/constants.ts";
import { decoratorNames, lastName } from "../../python/names.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { type Seen, statementAt } from "./seen.ts";

const MOST_FILES = 20;

/** Nothing unless the text alone decides it. */
function truthOf(test: PlainNode | undefined): boolean | undefined {
  if (test?.is("parenthesized_expression")) return truthOf(test.children[0]);
  if (test?.is("not_operator")) {
    const inner = truthOf(test.children[0]);
    return inner === undefined ? undefined : !inner;
  }
  const value = test && literalOf(test);
  return value === undefined ? undefined : !!value;
}

/** Whether nothing in its function can go around it. */
function alwaysRuns(statement: PlainNode | undefined): boolean {
  const owner = statement?.parent?.parent;
  if (!statement || !owner || owner.find("return_statement").some(({ line }) => line < statement.line)) return false;
  const isEntered = owner.is("with_statement") || (owner.is("if_statement") && !!truthOf(owner.child("condition")));
  return isEntered ? alwaysRuns(owner) : owner.is("function_definition");
}

/** Whether the class that we built has left the method to its subclasses. */
async function isMadeAbstract({ statement, comparison: { target }, change }: Seen): Promise<boolean> {
  const [method, owner] = [statement?.above("function_definition"), statement?.above("class_definition")];
  if (!method || target.kind !== "class" || owner?.child("name")?.text !== target.name) return false;
  if (!statement?.is("raise_statement") || method.child("body")?.children.at(-1) !== statement) return false;
  if (decoratorNames(method).includes("abstractmethod")) return true;
  const overrides = (heir: PlainNode): boolean =>
    !!heir.child("superclasses")?.children.some((each) => lastName(each) === target.name) &&
    heir.find("function_definition").some((each) => each.child("name")?.text === method.child("name")?.text);
  for (const path of (await change.head.mentioning([target.name])).slice(0, MOST_FILES)) {
    const module = await parsePlain(path, (await change.head.text(path)) ?? "");
    const classes = module?.find("class_definition") ?? [];
    const hasNamesake = path !== target.path && classes.some((each) => each.child("name")?.text === target.name);
    if (!hasNamesake && classes.some(overrides)) return true;
  }
  return false;
}

/** Whether every call meets a `raise`, or an `assert` that nothing satisfies. */
export async function refusesEverything(seen: Seen): Promise<boolean> {
  const { head, statement, changes, change } = seen;
  const neverHolds = statement?.is("assert_statement") && truthOf(statement.children[0]) === false;
  if (!(neverHolds || statement?.is("raise_statement")) || !alwaysRuns(statement)) return false;
  // A function that only raises may be called under a new check.
  for (const site of head.failure?.frames.filter((each) => changes.at(each)) ?? []) {
    if (!alwaysRuns(await statementAt(change.head, site))) return false;
  }
  return !(await isMadeAbstract(seen));
}
