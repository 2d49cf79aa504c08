/** Imports of a file that the change deleted or moved. */
import { posix } from "node:path";
import type { Severity } from "../../finding/finding.ts";
import { type FileSplice, replace } from "../../python/edits.ts";
import { resolveModule } from "../../python/module-paths.ts";
import { chainFrom, usesOf } from "../../python/names.ts";
import type { Binding } from "../../python/scopes.ts";
import type { SourceFile } from "../../python/source-file.ts";
import type { Fault, Reader } from "../fault.ts";

const stemOf = (path: string): string => path.replace(/(\/__init__)?\.py$/, "");

/** After `random.py` was renamed to stop hiding the library, `import random` wants nothing that it had. */
function takesFrom(old: SourceFile | undefined, binding: Binding, module: string): boolean {
  if (!old || binding.name === "*" || (binding.member && module !== binding.module)) return true;
  const depth = binding.module === binding.loads ? 1 : module.split(".").length;
  const names = binding.member
    ? [binding.member]
    : usesOf(binding).map((use) => chainFrom(use).text.split(".")[depth] ?? "");
  return names.some((name) => old.scopes.boundIn(old.root, name).length > 0);
}

/** A whole package may have become a dependency, and one that moved may still be on the path. */
function severityOutsidePackage(reader: Reader, module: string, path: string): Severity | undefined {
  const { gone, evaluator } = reader;
  const tail = module.replaceAll(".", "/");
  const namesakes = evaluator.surroundings.tree.paths.filter(
    (each) => each.endsWith(".py") && `/${stemOf(each)}`.endsWith(`/${tail}`),
  );
  if (namesakes.some((each) => gone.mayBeOnPath(posix.join(stemOf(each).slice(0, -tail.length), "."))))
    return undefined;
  if (gone.paths.get(path) !== path) return "error";
  const isDependency = gone.isDependency(module.split(".")[0] ?? "");
  return isDependency ? undefined : isDependency === undefined ? "warning" : "error";
}

/** Spells the new name, where a file was renamed within its folder. */
function renaming({ node, member, loads }: Binding, module: string, old: string, now: string): FileSplice[][] {
  const name = posix.basename(stemOf(now));
  if (old === now || posix.dirname(stemOf(old)) !== posix.dirname(stemOf(now)) || !/^[a-z_]\w*$/i.test(name)) return [];
  const renamed = module.replace(/\w+$/, name);
  const from = (node.is("import_from_statement") ? node : node.parent)?.child("module_name");
  if (from?.text === module) return [[replace(from, renamed)]];
  const alias = node.child("alias")?.text ?? member ?? (loads?.includes(".") ? undefined : loads);
  return alias ? [[replace(node, `${member ? name : renamed} as ${alias}`)]] : [];
}

export function missingModule(reader: Reader, file: SourceFile, module: string, binding: Binding): Fault[] {
  const { gone, evaluator } = reader;
  const { tree } = evaluator.surroundings;
  if (gone.paths.size === 0 || resolveModule(tree, file.path, module)) return [];
  const path = resolveModule({ has: (each) => gone.paths.has(each) || tree.has(each) }, file.path, module);
  const now = path && gone.paths.get(path);
  if (!path || !now) return [];
  // It may be compiled now, or a plain folder.
  if (tree.paths.some((each) => each.startsWith(`${stemOf(path)}.`) || each.startsWith(`${stemOf(path)}/`))) return [];
  const isInPackage = module.startsWith(".") || resolveModule(tree, file.path, module.split(".")[0] ?? "");
  if (!isInPackage && !takesFrom(reader.earlier(now), binding, module)) return [];
  const severity = isInPackage ? "error" : severityOutsidePackage(reader, module, path);
  if (!severity) return [];
  const message = `${path} is ${now === path ? "gone" : `now ${now}`}, and is still imported`;
  const patches = () => renaming(binding, module, path, now);
  return [
    { rule: "undefined-name", severity, node: binding.node, subject: module, message, isOwnCause: true, patches },
  ];
}
