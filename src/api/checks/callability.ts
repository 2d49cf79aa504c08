import { argumentsOf, type CallArguments } from "../../python/call-arguments.ts";
import { after, replace } from "../../python/edits.ts";
import { nearest } from "../../support/nearest.ts";
import type { Entry } from "../../values/database/facts.ts";
import { libraryOf } from "../../values/database/library.ts";
import { migrationsFor } from "../../values/database/migrations.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { fits } from "../../values/signatures.ts";
import { isArray, type LibraryScope, type Place, TENSOR, type Value } from "../../values/value.ts";
import { type Fault, type Patch, patchedByProject } from "../fault.ts";
import { adviceOf, rewriteCall } from "../repair/migrate.ts";

const STATELESS_LAYER =
  /^torch\.nn\.(\w*(LU\d?|Loss)|(Log)?(Sigmoid|Softmax)|Tanh|Mish|Softplus|Hardswish|Flatten|Dropout(\dd)?)$/;
const PLAIN_PROPERTY = /^(shape|size|ndim|dtype|device|T|data|grad|is_cuda|requires_grad)$/;

function fault(place: Place, scope: string, message: string, exact: boolean, patches: () => Patch[]): Fault {
  const node = place.node.children[0]?.child("attribute") ?? place.node.children[0] ?? place.node;
  const common = { rule: "not-callable", library: libraryOf(scope), subject: message, attested: true } as const;
  return {
    ...place,
    ...common,
    node,
    call: place.node,
    message: () => message,
    exact,
    patches,
    excuse: patchedByProject(node.text),
  };
}

/** Stricter than the check of a call: a guess needs signs that it was meant, and not only no proof against it. */
function suits(entry: Entry | undefined, given: CallArguments): boolean {
  if (entry?.kind !== "function") return entry?.kind === "class";
  const [first = "", second] = entry.signatures?.[0]?.parameters ?? [];
  // Given only a function, the author wanted it wrapped, and this would call it with nothing.
  const callsAtOnce = /^(f|fn|fun|func|function)(=|$)/.test(first) && second === "*args";
  if (callsAtOnce && given.positional.length < 2 && !given.spread) return false;
  return fits({ ...entry, loose: false }, given);
}

function calledModule(evaluator: Evaluator, place: Place, { scope, name }: LibraryScope): Fault[] {
  const { api } = evaluator;
  const callee = place.node.child("function");
  const last = name.split(".").at(-1) ?? "";
  if (!callee || api.header(scope)?.open) return [];
  const migrations = migrationsFor([name]);
  const patches = (): Patch[] => {
    const inner = api.entry(scope, last) ? last : nearest(last, api.members(scope)).sure;
    const isCallable = inner !== undefined && suits(api.entry(scope, inner), argumentsOf(place.node));
    const parent = scope.slice(0, scope.lastIndexOf("."));
    const attribute = callee.child("attribute");
    const direct =
      attribute && inner !== last && api.entry(parent, inner ?? "")
        ? replace(attribute, inner ?? "")
        : after(callee, `.${inner}`);
    return migrations.length > 0 ? rewriteCall(place, migrations) : isCallable ? [[direct]] : [];
  };
  return [
    {
      ...fault(place, scope, `\`${name}\` is a module and cannot be called`, true, patches),
      details: () => adviceOf(migrations),
    },
  ];
}

function isTensor(value: Value | undefined): boolean {
  return isArray(value) && value.scope === TENSOR;
}

/** `nn.ReLU(x)` builds a layer and drops the tensor into one of its options. */
function unbuiltLayer(evaluator: Evaluator, place: Place, { scope, name }: LibraryScope): Fault[] {
  const { file, node } = place;
  const { positional, keywords } = argumentsOf(node);
  const isLoss = scope.endsWith("Loss");
  const tensors = positional.slice(0, isLoss ? 2 : 1);
  const isForwardInput = (index: number): boolean => {
    const definition = node.above("function_definition");
    return (
      definition?.child("name")?.text === "forward" &&
      definition.child("parameters")?.children[1]?.text === tensors[index]?.text
    );
  };
  const isGivenTensor = tensors.some(
    (argument, index) => isTensor(evaluator.value(file, argument)) || isForwardInput(index),
  );
  if (tensors.length < (isLoss ? 2 : 1) || !isGivenTensor || node.field === "function") return [];
  const options = [...positional.slice(tensors.length), ...keywords.map((keyword) => keyword.node)];
  const list = node.child("arguments");
  const built = `(${options.map(({ text }) => text).join(", ")})(${tensors.map(({ text }) => text).join(", ")})`;
  // Built on the spot, these would ignore `eval()` or never learn.
  const patches = (): Patch[] => (list && !/Dropout|PReLU|RReLU/.test(scope) ? [[replace(list, built)]] : []);
  return [fault(place, scope, `\`${name}\` is a class: build the layer, then call that on the tensor`, true, patches)];
}

export function checkCallable(evaluator: Evaluator, place: Place): Fault[] {
  const { file, node } = place;
  const target = node.child("function");
  const callee = evaluator.value(file, target);
  if (callee?.kind === "module") return calledModule(evaluator, place, callee);
  if (callee?.kind === "class" && STATELESS_LAYER.test(callee.scope)) return unbuiltLayer(evaluator, place, callee);

  const member = target?.child("attribute")?.text ?? "";
  const owner = PLAIN_PROPERTY.test(member) ? evaluator.value(file, target?.child("object")) : undefined;
  if (!isArray(owner) || evaluator.api.entry(owner.scope, member)?.kind !== "property" || !target) return [];
  const [index, ...others] = node.child("arguments")?.children ?? [];
  const isShape = member === "shape" || member === "size";
  const text = `${target.child("object")?.text}.${isShape ? "shape" : member}${index ? `[${index.text}]` : ""}`;
  const isIndex = index === undefined || (isShape && others.length === 0 && index.type !== "keyword_argument");
  const message = `\`${owner.scope}.${member}\` is a property and cannot be called`;
  return [
    fault(place, owner.scope, message, owner.exact, () =>
      isIndex && member !== "requires_grad" ? [[replace(node, text)]] : [],
    ),
  ];
}

/** `x.size[0]` indexes the method and not its result. */
export function checkSubscript(evaluator: Evaluator, place: Place): Fault[] {
  const [target, index] = place.node.children;
  const method = target?.child("attribute")?.text === "size" ? evaluator.value(place.file, target) : undefined;
  if (method?.kind !== "function" || !isArray(method.receiver) || !target || !index) return [];
  const patches = (): Patch[] => [[replace(target.child("attribute") ?? target, "shape")]];
  return [fault(place, method.scope, `\`${method.name}\` is a method and cannot be indexed`, method.exact, patches)];
}

/** `with torch.no_grad:` enters the class and not one of its objects. */
export function checkEntered(evaluator: Evaluator, place: Place): Fault[] {
  const [manager] = place.node.children;
  const value = evaluator.value(place.file, manager);
  if (value?.kind !== "class" || !manager) return [];
  const message = `\`${value.name}\` is a class: call it to get what \`with\` needs`;
  return [fault(place, value.scope, message, true, () => [[after(manager, "()")]])];
}
