import type { PlainNode } from "../../python/plain-tree.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { flatMapInTurns } from "../../support/turns.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { isGuarded } from "../../values/guards.ts";
import type { Fault } from "../fault.ts";
import { checkCallable, checkEntered, checkSubscript } from "./callability.ts";
import { checkArguments, libraryCall } from "./calls.ts";
import { checkConstraints } from "./constraints/check.ts";
import { checkFollowedCall } from "./followed-calls.ts";
import { checkHooks, checkReadOnly } from "./hooks.ts";
import { checkImport, checkStarredName } from "./imports.ts";
import { checkAttribute } from "./names.ts";
import { checkOptions } from "./options.ts";

function checkCall(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] {
  const uncallable = checkCallable(evaluator, { file, node });
  if (uncallable.length > 0) return uncallable;
  const call = libraryCall(evaluator, { file, node });
  if (!call) return checkFollowedCall(evaluator, { file, node });
  const misfits = checkArguments(evaluator, call);
  return [
    ...misfits,
    ...checkOptions(evaluator, call),
    ...(misfits.length > 0 ? [] : checkConstraints(evaluator, call)),
  ];
}

function checkNode(evaluator: Evaluator, file: SourceFile, node: PlainNode): Fault[] | undefined {
  switch (node.type) {
    case "attribute":
      return checkAttribute(evaluator, file, node);
    case "identifier":
      return file.scopes.starImports.length > 0 ? checkStarredName(evaluator, file, node) : undefined;
    case "call":
      return checkCall(evaluator, file, node);
    case "subscript":
      return checkSubscript(evaluator, { file, node });
    case "with_item":
      return checkEntered(evaluator, { file, node });
    case "import_statement":
    case "import_from_statement":
      return checkImport(evaluator, file, node);
    case "class_definition":
      return [...checkHooks(evaluator, { file, node }), ...checkReadOnly(evaluator, { file, node })];
    default:
      return undefined;
  }
}

export function identityOf({ file, node, subject }: Fault): string {
  return `${file.path}:${node.start}:${subject}`;
}

/** The faults that running this file can meet, under the evaluator's releases. Some may lie in files that it calls. */
export async function checkFile(evaluator: Evaluator, file: SourceFile): Promise<Fault[]> {
  const faults = await flatMapInTurns(
    file.nodes,
    (node) =>
      checkNode(evaluator, file, node)?.filter(
        (fault) => !isGuarded(file, node) && !isGuarded(fault.file, fault.node),
      ) ?? [],
  );
  return [...new Map(faults.map((fault) => [identityOf(fault), fault])).values()];
}
