/** How far the comparisons went: "same" is said of a model only if they left out none of its changed lines. */
import { sitesText } from "../../finding/places.ts";
import { calledName } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { remembering } from "../../support/collections.ts";
import type { Comparison } from "../../trace/compare.ts";
import { keyOf, placeKey } from "../../trace/coverage.ts";
import type { Site } from "../../trace/protocol.ts";
import type { Case } from "../problem.ts";
import { type Edit, isDefinition, isImport } from "./edits.ts";
import { type InUse, inUse, isConstructor, membersOf, namesIn } from "./in-use.ts";
import type { Compared, ComparedUse } from "./outcome.ts";
import { ownerOfUse } from "./uses.ts";

const keysOf = (sites: readonly Site[]): Set<string> => new Set(sites.map(placeKey));
const targetOf = (statement: PlainNode): PlainNode | undefined => statement.children[0]?.child("left");

/** An import, a constant or a class's field. It runs as its file is loaded, whether or not anything uses it. */
function isDeclaration(node: PlainNode): boolean {
  const isOutside = !!node.parent?.is("module") || !!node.parent?.parent?.is("class_definition");
  const isBinding = node.is("expression_statement") && !!targetOf(node)?.is("identifier", "pattern_list");
  return isImport(node) || (isOutside && isBinding);
}

/** The attribute that a constructor's statement sets for the other methods, as it does a loss. */
function attributeSetBy(node: PlainNode): string | undefined {
  const name = targetOf(node)?.child("attribute")?.text;
  if (!name || !isConstructor(node.above("function_definition"))) return undefined;
  return readByMethods(node.above("class_definition") ?? node).has(name) ? name : undefined;
}

const readByMethods = remembering(
  (owner: PlainNode) => new Set(membersOf(owner).flatMap((member) => (isConstructor(member) ? [] : namesIn(member)))),
);

/** The edits that were in none of the runs that were compared. */
export async function leftOut(
  edits: readonly Edit[],
  all: readonly Compared[],
  uses: readonly ComparedUse[],
  { change }: Case,
): Promise<Edit[]> {
  const evidence = [...all, ...uses].flatMap(({ shown }) => shown ?? []);
  const [ran, ranBefore] = [keysOf(evidence.flatMap(({ head }) => head)), keysOf(evidence.flatMap(({ base }) => base))];
  const trained = keysOf(evidence.flatMap(({ script, head }) => (script ? head : [])));
  const operations = keysOf(evidence.flatMap(({ sites }) => sites));
  const failed = keysOf(
    all.flatMap(({ comparison }) => comparison.head.unreached.filter(({ why }) => why === "unjudged")),
  );
  const models = new Set(
    all.flatMap(({ shown, name, comparison }) =>
      shown ? [name, ...comparison.head.classes.map((each) => each.name)] : [],
    ),
  );
  let known: Promise<InUse> | undefined;
  const use = (): Promise<InUse> => {
    known ??= inUse(change.head, all, evidence, [...new Set(edits.flatMap(({ node, path }) => (node ? [path] : [])))]);
    return known;
  };

  async function isShown({ node, isRemoved, ...site }: Edit): Promise<boolean> {
    if (!node) return !isRemoved && ran.has(placeKey(site));
    if (isRemoved && ranBefore.has(placeKey(node))) return true;
    if (isDefinition(node)) return !isRemoved && (await use()).has(node);
    if (!isRemoved && failed.has(placeKey(site))) return false;
    if (!isRemoved && trained.has(placeKey(site))) return true;
    if (isDeclaration(node)) {
      const { names } = await use();
      const bound = namesIn(isImport(node) ? node : targetOf(node));
      const isGone = isRemoved && (await change.head.mentioning(bound)).length === 0;
      return isGone || bound.some((name) => names.has(name));
    }
    if (isRemoved) return false;
    const attribute = attributeSetBy(node);
    if (ran.has(placeKey(site))) return !attribute || (await use()).namesInCalls.has(attribute);
    if (!node.is("expression_statement", "return_statement")) return false;
    for (let { line } = node; line <= node.endLine; line++)
      if (operations.has(placeKey({ ...site, line }))) return true;
    // The script's line that builds a model has shown its effect in that model.
    const isReached = all.some(({ shown, comparison }) => shown && linesIn(comparison).reached.has(placeKey(site)));
    return isReached && node.find("call").some((call) => models.has(calledName(call)));
  }

  const open: Edit[] = [];
  for (const edit of edits) if (!(await isShown(edit))) open.push(edit);
  return open;
}

const linesIn = remembering(({ head, target }: Comparison) => ({
  reached: keysOf(head.reached),
  passedBy: keysOf(head.unreached.filter(({ why }) => why !== "not-called")),
  classes: new Set(
    [...head.classes, ...(target.kind === "script" || target.kind === "test" ? [] : [target, ...target.reaches])].map(
      keyOf,
    ),
  ),
}));

const entriesOf = (model: Compared, all: readonly Compared[]): Compared[] =>
  all.filter(({ name, path }) => name === model.name && path === model.path);

/** Those of its methods, under the name of its class or of the factory that built it. */
export const usesOf = (model: Compared, uses: readonly ComparedUse[]): ComparedUse[] =>
  uses.filter((use) => [model, model.trace.model ?? model].map(keyOf).includes(ownerOfUse(use)));

/** Tells whether an edit lies in the model, in a part of it, in what its runs went through, or in a script that trains it. */
export function ownedBy(
  model: Compared,
  all: readonly Compared[],
  comparisons: readonly Comparison[],
): (edit: Edit) => boolean {
  const ownerOf = ({ path, owner = "" }: Edit): string => keyOf({ path, name: owner });
  const trainers = comparisons.filter(
    ({ target, head }) =>
      target.kind === "script" &&
      head.traces[0]?.trains &&
      [...head.classes, ...target.reaches].some((each) => keyOf(each) === keyOf(model)),
  );
  const runs = [...new Set([...entriesOf(model, all).map(({ comparison }) => comparison), ...trainers])].map(linesIn);
  return (edit) =>
    ownerOf(edit) === keyOf(model) ||
    trainers.some(({ target }) => target.path === edit.path) ||
    runs.some(
      ({ classes, reached, passedBy }) =>
        classes.has(ownerOf(edit)) || reached.has(placeKey(edit)) || passedBy.has(placeKey(edit)),
    );
}

/** A model that seems the same, with what that rests on. `own` holds its edits that were left out. */
export function inPart(
  model: Compared,
  all: readonly Compared[],
  uses: readonly ComparedUse[],
  own: readonly Edit[],
): Compared {
  if (model.status !== "same") return model;
  const entries = [...entriesOf(model, all), ...usesOf(model, uses)];
  const evidence = entries.flatMap(({ shown }) => shown ?? []);
  if (own.length > 0) {
    const what = [...new Set(evidence.map((each) => each.what))].slice(0, 4).join(", ");
    const summary = `only partly compared with base: no difference in ${what}; not compared: ${sitesText(own)}`;
    return { ...model, status: "partly", summary };
  }
  const script = evidence.find((each) => each.script)?.script;
  const also = script && !model.shown?.script ? `, and so are the loss, gradients and updates in ${script}` : "";
  return { ...model, summary: model.summary + also };
}
