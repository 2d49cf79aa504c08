/** Names that a file takes from another of the project's files. */
import { posix } from "node:path";
import { replace } from "../../python/edits.ts";
import { resolveModule } from "../../python/module-paths.ts";
import { joinedName, usesOf } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { Binding } from "../../python/scopes.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { didYouMean } from "../../support/nearest.ts";
import { libraryRoot } from "../../values/modules.ts";
import { freshNames, renamedTo } from "../earlier.ts";
import { moduleFile, presenceIn, starredFiles } from "../exports.ts";
import type { Fault, Reader } from "../fault.ts";
import { slipOf } from "../slips.ts";
import { missingModule } from "./gone-modules.ts";

/** Whether no library, and no namesake on another path, can be what the import gets. */
function isSurelyMeant({ evaluator }: Reader, importer: SourceFile, module: string, source: SourceFile): boolean {
  if (module.startsWith(".")) return true;
  const tail = source.path.split("/").slice(-module.split(".").length - Number(source.path.endsWith("__init__.py")));
  const namesakes = evaluator.surroundings.tree.paths.filter((path) => `/${path}`.endsWith(`/${tail.join("/")}`));
  const folder = source.path.slice(0, -tail.join("/").length);
  const isBeside = posix.join(folder, posix.basename(importer.path)) === importer.path;
  // What lies inside a package is not found by its bare name, so a library of that name may be meant.
  if (folder && evaluator.surroundings.tree.has(`${folder}__init__.py`)) return false;
  if (importer.text.includes("sys.path") && namesakes.length > 1) return false;
  return isBeside || (namesakes.length === 1 && importer.path.startsWith(`${folder}${tail[0]}/`));
}

function missingMember(
  reader: Reader,
  file: SourceFile,
  module: string,
  node: PlainNode,
  uses: () => PlainNode[],
): Fault[] {
  const { evaluator } = reader;
  const name = node.text;
  const source = name.startsWith("__") ? undefined : moduleFile(evaluator, file.path, module);
  if (!source || source.scopes.boundIn(source.root, "__getattr__").length > 0) return [];
  if (presenceIn(evaluator, source, name) !== "absent") return [];
  // A submodule may be compiled, a plain folder, or generated and not in git.
  const stem = posix.join(posix.dirname(source.path), name);
  const isPackage = source.path.endsWith("__init__.py");
  const { paths } = evaluator.surroundings.tree;
  if (isPackage && paths.some((path) => path.startsWith(`${stem}.`) || path.startsWith(`${stem}/`))) return [];
  if (file.scopes.attributeStores.has(name)) return [];

  const [lost] = starredFiles(evaluator, source).flatMap(({ path, root }) => {
    const old = reader.earlier(path);
    const place = old?.scopes.boundIn(old.root, name)[0]?.node;
    return old && place ? [{ place, renamed: renamedTo(name, place, freshNames(root, old.root)) }] : [];
  });
  const mayBeBuilt = isPackage && /^_|version|_pb2|cuda|ext$/.test(name);
  const names = source.scopes.allIn(source.root).map((each) => each.name);
  const near = lost ? { names: lost.renamed ? [lost.renamed] : [], sure: lost.renamed } : slipOf(name, names);
  const { sure } = near;
  return [
    {
      rule: "undefined-name",
      severity: "error",
      node,
      subject: `${module} ${name}`,
      message: `${source.path} ${lost ? "no longer defines" : "does not define"} \`${name}\``,
      details: didYouMean(near.names),
      lost: lost?.place,
      needsOrigin: mayBeBuilt || !isSurelyMeant(reader, file, module, source),
      patches: () => (sure ? [[node, ...uses()].map((each) => replace(each, sure))] : []),
    },
  ];
}

export function checkImport(reader: Reader, file: SourceFile, binding: Binding): Fault[] {
  const { module = "", member, loads, node } = binding;
  if (libraryRoot(reader.evaluator, file.path, module)) return [];
  const modules = [loads ?? module, ...(member ? [joinedName(module, member)] : [])];
  const source = member ? moduleFile(reader.evaluator, file.path, module) : undefined;
  const isDefined = source && member && presenceIn(reader.evaluator, source, member) !== "absent";
  const [missing] = isDefined ? [] : modules.flatMap((each) => missingModule(reader, file, each, binding));
  if (missing || !member) return missing ? [missing] : [];
  return missingMember(reader, file, module, node.child("name") ?? node, () =>
    node.child("alias") ? [] : usesOf(binding),
  );
}

export function checkModuleMember(reader: Reader, file: SourceFile, node: PlainNode): Fault[] {
  const owner = reader.evaluator.value(file, node.child("object"));
  const name = node.child("attribute");
  if (owner?.kind !== "projectModule" || !name || file.scopes.targets.has(node)) return [];
  const { tree } = reader.evaluator.surroundings;
  // The module may have been reached through another file, from which its name means something else.
  const isSame = resolveModule(tree, owner.importer, owner.module) === resolveModule(tree, file.path, owner.module);
  return isSame ? missingMember(reader, file, owner.module, name, () => []) : [];
}
