/** Statements that are right by themselves, and stand in the wrong place. */
import { calledName } from "../../python/call-arguments.ts";
import { decoratorNames, isNamed } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { scopeOf } from "../../python/scopes.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { isNotebookPath } from "../../source/file-kinds.ts";
import { firstIndex, groupBy, remembering } from "../../support/collections.ts";
import { nameOf } from "../earlier.ts";
import type { Fault, Reader } from "../fault.ts";

const REGISTERS = /^self\.(register_(buffer|parameter|module)|add_module)$/;
const LAYER_OR_WEIGHT = /^torch\.nn\.(parameter\.)?[A-Z]\w+$/;
/** Any other decorator may keep the function, as `overload`, `setter` and registries do. */
const KEEPS_NOTHING = /^(staticmethod|classmethod|no_grad|inference_mode)$/;

const calleeOf = (call: PlainNode): string => call.child("function")?.text ?? "";

const callsIn = remembering((builder: PlainNode) => {
  const calls = builder.find("call");
  return { calls, first: calls.find((each) => calledName(each) === "__init__") };
});

/** torch refuses a buffer, a weight or a layer until `Module.__init__` has run. */
export function checkEarlyStore(_: Reader, __: SourceFile, call: PlainNode): Fault[] {
  const builder = scopeOf(call);
  if (!builder.is("function_definition") || nameOf(builder) !== "__init__") return [];
  const isStored = call.parent?.is("assignment") && /^self\.\w+$/.test(call.parent.child("left")?.text ?? "");
  if (!REGISTERS.test(calleeOf(call)) && !(isStored && isNamed(call.child("function"), LAYER_OR_WEIGHT))) return [];
  const { calls, first } = callsIn(builder);
  // A method of its own may be what builds the base.
  const mayBuild = (each: PlainNode): boolean =>
    each.start < call.start && /^self\.\w+$/.test(calleeOf(each)) && !REGISTERS.test(calleeOf(each));
  const owner = builder.above("class_definition");
  if (!first || first.start < call.start || first.contains(call) || calls.some(mayBuild) || !owner) return [];
  if (!REGISTERS.test(calleeOf(call)) && !isNamed(owner.child("superclasses")?.children[0], LAYER_OR_WEIGHT)) return [];
  return [
    {
      rule: "missing-attribute",
      severity: "error",
      node: call,
      subject: `${nameOf(owner)} ${call.text}`,
      message: `\`${nameOf(owner)}\` stores a buffer, a weight or a layer before \`super().__init__()\` has made room for it`,
      origins: [call, first],
    },
  ];
}

const functionsIn = remembering(({ children }: PlainNode) =>
  groupBy(
    children.map((each) => each.child("definition") ?? each).filter((each) => each.is("function_definition")),
    nameOf,
  ),
);

export function checkShadowed(_: Reader, file: SourceFile, definition: PlainNode): Fault[] {
  const statement = definition.parent?.is("decorated_definition") ? definition.parent : definition;
  const name = nameOf(definition);
  const { children = [] } = statement.parent ?? {};
  const namesakes = (statement.parent && functionsIn(statement.parent).get(name)) ?? [];
  const later = namesakes[firstIndex(namesakes, ({ start }) => start > definition.start)];
  if (!later || name === "_" || later.text === definition.text || isNotebookPath(file.path)) return [];
  const isPlain = [definition, later].flatMap(decoratorNames).every((each) => KEEPS_NOTHING.test(each));
  // Only definitions lie between, so nothing has used it.
  const between = children.slice(
    firstIndex(children, ({ start }) => start > statement.start),
    firstIndex(children, ({ end }) => end > later.start),
  );
  const isUnused = between.every(
    (each) => each.is("function_definition", "decorated_definition") && !each.text.includes(`@${name}`),
  );
  if (
    !isPlain ||
    !isUnused ||
    later
      .child("parameters")
      ?.find("default_parameter")
      .some(({ text }) => text.includes(name))
  )
    return [];
  return [
    {
      rule: "shadowed-definition",
      severity: "warning",
      node: definition.child("name") ?? definition,
      subject: name,
      message: `this \`${name}\` never runs: the one at line ${later.line} replaces it`,
      origins: [definition.child("name") ?? definition],
      needsOrigin: true,
    },
  ];
}
