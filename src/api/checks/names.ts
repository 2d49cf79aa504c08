import { callOf } from "../../python/call-arguments.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { didYouMean, nearest } from "../../support/nearest.ts";
import { libraryBases, mayDefine } from "../../values/classes.ts";
import { libraryOf } from "../../values/database/library.ts";
import { migrationsFor } from "../../values/database/migrations.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { type Instance, isArrayScope, type LibraryScope, type Place, type Value } from "../../values/value.ts";
import { definedByProject, describeHistory, type Fault, type Patch, patchedByProject } from "../fault.ts";
import { adviceOf } from "../repair/migrate.ts";
import { attributePatches, elsewhere, type Missing, memberOfMissing, suggestions } from "../repair/names.ts";
import { deprecation } from "./deprecations.ts";

type Owner = LibraryScope | Instance;

/** Packages for other accelerators add a module such as `torch.npu`, and tensor methods of the same name. */
function isDevicePlugin(name: PlainNode): boolean {
  const next = name.parent?.parent?.child("attribute")?.text ?? "";
  const isUsedAsDevice =
    /^(is_available|device_count|set_device|current_device|synchronize|empty_cache|manual_seed\w*)$/.test(next);
  const isNamedAsDevice =
    /^(is_)?([a-z]pu|mlu|musa|xla|sdaa|gcu|dml|neuron|supa|qaic|rbln)$/.test(name.text) && !/[cg]pu$/.test(name.text);
  return isNamedAsDevice || (isUsedAsDevice && !/^cu|gpu/.test(name.text));
}

/** Whether the code around a member first asks what its object is. */
function isNarrowed(name: PlainNode): boolean {
  const object = name.parent?.child("object")?.text;
  const around = name.above("function_definition", "module")?.text ?? "";
  return [...around.matchAll(/\b(?:isinstance|is_\w+)\(\s*([\w.]+)/g)].some(([, asked]) => asked === object);
}

export function missingName(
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
  if (library === "torch" && isDevicePlugin(place.node)) return [];

  const history = api.history(library, (other) => other.entry(scope, member) !== undefined);
  const names = [path, ...api.lineage(scope)].map((each) => `${each}.${member}`);
  const migrations = migrationsFor(names).filter(({ keyword }) => !keyword);
  const isReal = history.before.length + history.after.length > 0;
  const attested = isReal || migrations.length > 0;
  const missing: Missing = { api, scope, path, member, isInstance, migrations, isReal };
  const mayBeSubclass = isInstance && (isArrayScope(scope) ? !attested : !owner.exact);
  if (
    mayBeSubclass &&
    (isArrayScope(scope) ? api.lineage(scope) : [scope]).some((each) => api.isDefinedBySubclass(each, member))
  )
    return [];
  const isCalled = place.node.parent !== undefined && callOf(place.node.parent) !== undefined;
  // A field that a release no longer declares may still be set, by C code for one.
  if (isInstance && ((isReal && !isCalled && migrations.length === 0) || isNarrowed(place.node))) return [];
  if (owner.kind !== "module" && !attested) {
    // Objects gain attributes at run time, so an absence alone proves little.
    const isSealed = !header?.open && (!isInstance || owner.exact);
    const isMistaken = (): boolean =>
      nearest(member, api.members(scope)).sure !== undefined || (isCalled && elsewhere(missing).length > 0);
    if (isSealed ? isInstance && !isCalled && !isMistaken() : !isCalled || !isMistaken()) return [];
  }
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
  const value = evaluator.value(file, object);
  const owner = ownerOf(evaluator, value, name.text);
  const found = owner && evaluator.api.member(owner.scope, name.text);
  if (!owner || !found) return [];
  const place = { file, node: name };
  if (found !== "absent")
    return deprecation(evaluator.api, place, `${"name" in owner ? owner.name : owner.scope}.${name.text}`, found.entry);
  // What is annotated as `nn.Module` may be any library's subclass, with fields of its own.
  if (value?.kind === "instance" && !value.exact && evaluator.api.header(value.scope)?.open && !callOf(node)) return [];
  return missingName(evaluator, place, owner, name.text, (missing) => {
    // A module that is gone may have had members that live on, so the longest name goes first.
    const patches = attributePatches(missing, { file, node });
    let module = `${missing.path}.${name.text}`;
    for (let outer = node.parent; owner.kind === "module" && outer?.type === "attribute"; outer = outer.parent) {
      const inner = memberOfMissing(evaluator.api, module, outer.children[1]?.text ?? "");
      // TensorFlow 1's functions have namesakes that do something else.
      const isGuessable = missing.migrations.length === 0 && libraryOf(module) !== "tensorflow";
      if (inner.migrations.length > 0 || isGuessable)
        patches.unshift(...attributePatches(inner, { file, node: outer }));
      module += `.${inner.member}`;
    }
    return patches;
  });
}
