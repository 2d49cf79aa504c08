import { callOf } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { type Binding, scopeOf, withoutSpaces } from "../../python/scopes.ts";
import { libraryOf } from "../database/library.ts";
import { migrationsFor } from "../database/migrations.ts";
import { definedByProject, describeHistory, type Fault, type Patch, patchedByProject } from "../fault.ts";
import type { SourceFile } from "../project.ts";
import { adviceOf } from "../repair/migrate.ts";
import { attributePatches, importPatches, type Missing, suggestions } from "../repair/names.ts";
import { didYouMean, nearest } from "../repair/nearest.ts";
import { replace } from "../repair/writing.ts";
import { libraryBases, mayDefine } from "../values/classes.ts";
import type { Evaluator } from "../values/evaluator.ts";
import { libraryRoot } from "../values/modules.ts";
import { type Instance, isArrayScope, type LibraryScope, type Place, type Value } from "../values/value.ts";
import { deprecation } from "./deprecations.ts";

type Owner = LibraryScope | Instance;

function missingName(
  evaluator: Evaluator,
  place: Place,
  owner: Owner,
  member: string,
  patches: (missing: Missing) => Patch[],
): Fault[] {
  const { api } = evaluator;
  const { scope } = owner;
  const isInstance = owner.kind === "instance";
  const path = isInstance ? scope : owner.name;
  const library = libraryOf(scope);
  const header = api.header(scope);
  if (member.startsWith("__") || (owner.kind === "module" ? header?.open : member.startsWith("_"))) return [];
  if (isInstance && (!owner.exact || isArrayScope(scope)) && api.isDefinedBySubclass(scope, member)) return [];

  const history = api.history(library, (other) => other.entry(scope, member) !== undefined);
  const names = [path, ...api.lineage(scope)].map((each) => `${each}.${member}`);
  const migrations = migrationsFor(names).filter(({ keyword }) => !keyword);
  const isReal = history.before.length + history.after.length > 0;
  const attested = isReal || migrations.length > 0;
  const isCalled = place.node.parent !== undefined && callOf(place.node.parent) !== undefined;
  if (owner.kind !== "module" && !attested) {
    // Objects gain attributes at run time, so an absence alone proves little.
    const isSealed = !header?.open && (!isInstance || owner.exact || isArrayScope(scope));
    const isMisspelt = (): boolean => nearest(member, api.members(scope)).sure !== undefined;
    if (isSealed ? isInstance && !isCalled && !isMisspelt() : !isCalled || !isMisspelt()) return [];
  }
  const missing: Missing = { api, scope, path, member, isInstance, migrations, isReal };
  const wasRemoved = history.before.length > 0;
  const name = `${path}.${member}`;
  return [
    {
      ...place,
      rule: wasRemoved ? "removed-api" : "unknown-api",
      library,
      subject: name,
      message: (version) => `\`${name}\` ${wasRemoved ? "no longer exists" : "does not exist"} in ${version}`,
      exact: !isInstance || owner.exact,
      attested,
      excuse: isInstance && !(owner.exact && isArrayScope(scope)) ? definedByProject(member) : patchedByProject(member),
      details: () => [
        ...describeHistory(library, history),
        ...adviceOf(migrations),
        ...didYouMean(suggestions(missing)),
      ],
      patches: () => patches(missing),
    },
  ];
}

/** The library's module, class or object in which a member of this value is looked up. */
function ownerOf(evaluator: Evaluator, value: Value | undefined, member: string): Owner | undefined {
  if (value?.kind === "module" || value?.kind === "class" || value?.kind === "instance") return value;
  if (value?.kind !== "projectInstance" || mayDefine(evaluator, value, member)) return undefined;
  const [scope, ...others] = libraryBases(evaluator, value);
  return scope && others.length === 0 ? { kind: "instance", scope, exact: value.exact } : undefined;
}

export function checkAttribute(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] {
  const [object, name] = node.children;
  if (!name || file.scopes.targets.has(node)) return [];
  const owner = ownerOf(evaluator, evaluator.value(file, object), name.text);
  const found = owner && evaluator.api.member(owner.scope, name.text);
  if (!owner || !found) return [];
  const place = { file, node: name };
  if (found !== "absent")
    return deprecation(evaluator.api, place, `${"name" in owner ? owner.name : owner.scope}.${name.text}`, found.entry);
  return missingName(evaluator, place, owner, name.text, (missing) => {
    // A module that is gone may have had members that live on, so the longest name goes first.
    const patches = attributePatches(missing, { file, node });
    let module = `${missing.path}.${name.text}`;
    for (let outer = node.parent; owner.kind === "module" && outer?.type === "attribute"; outer = outer.parent) {
      const inner = missingInner(evaluator, module, outer.children[1]?.text ?? "");
      if (inner.migrations.length > 0) patches.unshift(...attributePatches(inner, { file, node: outer }));
      module += `.${inner.member}`;
    }
    return patches;
  });
}

/** A member of a module that is itself missing. */
function missingInner({ api }: Evaluator, module: string, member: string): Missing {
  const scope = /^(tensorflow\.keras|\w+)/.exec(module)?.[0] ?? module;
  const migrations = migrationsFor([`${module}.${member}`]).filter(({ keyword }) => !keyword);
  return { api, scope, path: module, member, isInstance: false, migrations, isReal: true };
}

/** Follows a dotted module name, and gives the module or the fault at its first missing part. */
function followModule(
  evaluator: Evaluator,
  file: SourceFile,
  dotted: PlainNode,
  patches: () => Patch[],
): Owner | Fault[] {
  let owner = dotted.type === "dotted_name" ? libraryRoot(evaluator, file.path, withoutSpaces(dotted)) : undefined;
  for (const part of dotted.children.slice(1)) {
    if (owner?.kind !== "module") return [];
    if (evaluator.api.member(owner.scope, part.text) === "absent") {
      return missingName(evaluator, { file, node: part }, owner, part.text, (missing) => {
        const spelt = missing.isReal ? undefined : nearest(part.text, evaluator.api.members(missing.scope)).sure;
        // The whole path may have moved, or only its missing part.
        const whole = migrationsFor([withoutSpaces(dotted)]).flatMap(({ to, keyword }) =>
          to && !keyword ? [[replace(dotted, to)]] : [],
        );
        const moved = [
          ...whole,
          ...missing.migrations.flatMap(({ to }) => (to ? [[{ start: dotted.start, end: part.end, text: to }]] : [])),
        ];
        return [...moved, ...(spelt ? [[replace(part, spelt)]] : []), ...patches()];
      });
    }
    owner = evaluator.member(owner, part.text);
  }
  return owner?.kind === "module" ? owner : [];
}

export function checkImport(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] {
  const from = node.child("module_name");
  const items = node.children.filter(({ field }) => field === "name");
  if (!from) {
    const followed = items.map((item) => followModule(evaluator, file, item.child("name") ?? item, () => []));
    return followed.flatMap((each) => (Array.isArray(each) ? each : []));
  }
  const bindings = (): Binding[] => file.scopes.allIn(scopeOf(node)).filter((binding) => binding.node.parent === node);
  const owner = followModule(evaluator, file, from, () => {
    // One item moves at a time, and the check of that patch leads to the next.
    const [binding] = bindings();
    return binding
      ? importPatches(missingInner(evaluator, withoutSpaces(from), binding.member ?? ""), file, binding)
      : [];
  });
  if (Array.isArray(owner))
    return owner.map((fault) => ({ ...fault, subject: `${fault.subject}: ${items.map(({ text }) => text)}` }));
  return bindings().flatMap((binding) => {
    const member = binding.member ?? "";
    const found = evaluator.api.member(owner.scope, member);
    const place = { file, node: binding.node };
    if (found === "absent")
      return missingName(evaluator, place, owner, member, (missing) => importPatches(missing, file, binding));
    return found ? deprecation(evaluator.api, place, `${withoutSpaces(from)}.${member}`, found.entry) : [];
  });
}
