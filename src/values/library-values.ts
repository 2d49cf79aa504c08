import type { CallArguments } from "../python/call-arguments.ts";
import type { Api } from "./database/api.ts";
import { matchCall } from "./signatures.ts";
import {
  type Instance,
  isArrayScope,
  type LibraryFunction,
  type LibraryScope,
  TORCH_MODULE,
  type Value,
} from "./value.ts";

const FINAL = /^(numpy\.random\.Generator|tensorflow\.data\.Dataset|optax\.GradientTransformation\w*)$/;

function returned(scope: string | undefined, exact: boolean, receiver?: Value): Value | undefined {
  if (scope === "self") return receiver;
  // Any other class in an annotation may stand for a subclass.
  return scope ? { kind: "instance", scope, exact: exact && (isArrayScope(scope) || FINAL.test(scope)) } : undefined;
}

/** `receiver` is the object itself, where `owner` only stands for one of its bases. */
export function libraryMember(
  api: Api,
  owner: LibraryScope | Instance,
  member: string,
  receiver: Value = owner,
): Value | undefined {
  const entry = api.entry(owner.scope, member);
  const isInstance = owner.kind === "instance";
  const exact = !isInstance || owner.exact;
  const name = `${isInstance ? owner.scope : owner.name}.${member}`;
  if (isInstance && member === "optimizer" && api.lineage(owner.scope).includes("keras.Model"))
    return { kind: "instance", scope: "keras.Optimizer", exact: false };
  if (!entry || (!exact && api.isDefinedBySubclass(owner.scope, member) && !isArrayScope(owner.scope)))
    return undefined;
  if (entry.kind === "module" || entry.kind === "class") {
    if (entry.to && api.header(entry.to)) return { kind: entry.kind, scope: entry.to, name };
    if (!entry.returns) return undefined;
  } else if (entry.kind === "property") {
    return isInstance ? returned(entry.returns, exact) : undefined;
  } else if (entry.kind === "value" || (entry.kind === "method" && !isInstance)) {
    return undefined;
  }
  return {
    kind: "function",
    entry,
    scope: owner.scope,
    member,
    name,
    exact,
    receiver: isInstance ? receiver : undefined,
  };
}

/** The function that a call of this value runs. */
export function calledFunction(api: Api, callee: Value | undefined): LibraryFunction | undefined {
  if (callee?.kind === "function") return callee;
  if (callee?.kind === "class") {
    const entry = api.own(callee.scope, "__init__");
    return (
      entry && { kind: "function", entry, scope: callee.scope, member: "__init__", name: callee.name, exact: true }
    );
  }
  if (callee?.kind !== "instance") return undefined;
  const isModule = api.lineage(callee.scope).includes(TORCH_MODULE);
  const method = libraryMember(api, callee, isModule ? "forward" : "__call__");
  return method?.kind === "function" ? method : undefined;
}

export function resultOf({ entry, exact, receiver }: LibraryFunction, given: CallArguments): Value | undefined {
  if (entry.returns) return returned(entry.returns, exact, receiver);
  const shown = (entry.signatures ?? []).filter(({ hidden }) => !hidden);
  const fitting = matchCall(entry, given).filter(({ signature }) => !signature.hidden);
  // The overloads' types are not recorded, but a whole number can be an axis and never the other tensor.
  const plausible = fitting.filter(
    ({ bound }) => !/^-?\d+$/.test(bound.get("other")?.text ?? "") || fitting.length === 1,
  );
  const signatures = plausible.length > 0 ? plausible.map(({ signature }) => signature) : shown;
  const results = new Set(signatures.map(({ returns }) => returns));
  const [result] = results;
  if (results.size !== 1 || !result) return undefined;
  return { kind: "instance", scope: result, exact };
}
