import { callOf } from "../../python/call-arguments.ts";
import { replace } from "../../python/edits.ts";
import { isBuiltin, isRead } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { type Binding, scopeOf, withoutSpaces } from "../../python/scopes.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { nearest } from "../../support/nearest.ts";
import { libraryOf } from "../../values/database/library.ts";
import { migrationsFor } from "../../values/database/migrations.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { importedModule, libraryRoot } from "../../values/modules.ts";
import type { LibraryScope, Place } from "../../values/value.ts";
import { type Fault, type Patch, patchedByProject } from "../fault.ts";
import { barePatches, importPatches, memberOfMissing } from "../repair/names.ts";
import { deprecation } from "./deprecations.ts";
import { missingName } from "./names.ts";

/** `import torch.nn.Linear`, or `from jax.config import config` where that is no longer a module. */
function notAModule(place: Place, name: string, { api }: Evaluator): Fault[] {
  const [parent = "", member = ""] = name.split(/\.(?=\w+$)/);
  // Anything but a class may stand for a module that could not be loaded when the library was read.
  const wasModule = api.history(libraryOf(name), (other) => other.resolve(name)?.importable === true).before.length > 0;
  if (api.resolve(name)?.kind !== "class" && !wasModule) return [];
  const dotted = place.node.parent;
  const isFromItself = dotted?.parent?.text.replace(/\s+/g, " ") === `from ${name} import ${member}`;
  const fault: Fault = {
    ...place,
    rule: "unknown-api",
    library: libraryOf(name),
    subject: name,
    message: (version) => `\`${name}\` is not a module in ${version}`,
    exact: true,
    attested: wasModule,
    excuse: patchedByProject(member),
    patches: () => (dotted && isFromItself ? [[replace(dotted, parent)]] : []),
  };
  return [fault];
}

/** Follows a dotted module name, and gives the module or the fault at its first missing part. */
function followModule(
  evaluator: Evaluator,
  file: SourceFile,
  dotted: PlainNode,
  patches: () => Patch[],
): LibraryScope | Fault[] {
  let owner = dotted.type === "dotted_name" ? libraryRoot(evaluator, file.path, withoutSpaces(dotted)) : undefined;
  for (const part of dotted.children.slice(1)) {
    if (owner?.kind !== "module") return [];
    const found = evaluator.api.member(owner.scope, part.text);
    if (typeof found === "object" && found.entry.kind !== "module" && !found.entry.importable) {
      return notAModule({ file, node: part }, `${owner.name}.${part.text}`, evaluator);
    }
    if (found === "absent") {
      return missingName(evaluator, { file, node: part }, owner, part.text, ({ isReal, scope, migrations }) => {
        const spelt = isReal ? undefined : nearest(part.text, evaluator.api.members(scope)).sure;
        // The whole path may have moved, or only its missing part.
        const whole = migrationsFor([withoutSpaces(dotted)]).flatMap(({ to, keyword }) =>
          to && !keyword ? [[replace(dotted, to)]] : [],
        );
        const moved = migrations.flatMap(({ to }) => (to ? [[{ start: dotted.start, end: part.end, text: to }]] : []));
        // An `import a.b` without `as` is used under its old path, which this patch does not follow.
        const isBound = dotted.parent?.type !== "import_statement";
        return isBound ? [...whole, ...moved, ...(spelt ? [[replace(part, spelt)]] : []), ...patches()] : [];
      });
    }
    owner = evaluator.member(owner, part.text);
  }
  return owner?.kind === "module" ? owner : [];
}

export function checkImport(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] {
  const { api } = evaluator;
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
    return binding ? importPatches(memberOfMissing(api, withoutSpaces(from), binding.member ?? ""), file, binding) : [];
  });
  if (Array.isArray(owner)) return owner;
  return bindings().flatMap((binding) => {
    const member = binding.member ?? "";
    const found = api.member(owner.scope, member);
    const place = { file, node: binding.node };
    if (found === "absent")
      return missingName(evaluator, place, owner, member, (missing) => importPatches(missing, file, binding));
    return found ? deprecation(api, place, `${withoutSpaces(from)}.${member}`, found.entry) : [];
  });
}

/** A name that nothing in the file binds, and that none of the libraries imported with a star has. */
export function checkStarredName(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] {
  const { scopes } = file;
  if (!isRead(node) || isBuiltin(node.text) || scopes.reaching(node.text, node).length > 0) return [];
  const modules = scopes.starImports.map(({ module }) => importedModule(evaluator, file.path, module));
  const lacking = modules.flatMap((each) =>
    each?.kind === "module" && evaluator.api.member(each.scope, node.text) === "absent" ? [each] : [],
  );
  if (lacking.length < modules.length) return [];
  const place = { file, node };
  const faults = lacking.flatMap((owner) =>
    missingName(evaluator, place, owner, node.text, (missing) => barePatches(missing, place)),
  );
  // Any other unbound name is a matter for a general linter.
  return faults.filter((fault) => fault.attested || (callOf(node) && fault.patches?.(new Map()).length)).slice(0, 1);
}
