import type { PlainNode } from "../../python/plain-tree.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { flatMapInTurns } from "../../support/turns.ts";
import type { Fault, Reader } from "../fault.ts";
import { isProvidedFor } from "../guards.ts";
import { checkIgnored, checkSwapped } from "./arguments.ts";
import { checkAttribute } from "./attributes.ts";
import { checkCall } from "./calls.ts";
import { checkStatement, checkUnread } from "./dropped.ts";
import { checkImport, checkModuleMember } from "./imports.ts";
import { checkName } from "./names.ts";
import { checkNewFields, checkNewOptions } from "./options.ts";
import { checkEarlyStore, checkShadowed } from "./order.ts";
import { checkTupleMember, checkTupleOperand, checkUnpacking } from "./results.ts";

type Check = (reader: Reader, file: SourceFile, node: PlainNode) => Fault[];

const CHECKS: Record<string, Check[]> = {
  identifier: [checkName],
  attribute: [checkAttribute, checkModuleMember, checkTupleMember],
  call: [checkCall, checkSwapped, checkEarlyStore],
  binary_operator: [checkTupleOperand],
  function_definition: [checkShadowed, checkIgnored, checkNewOptions],
  class_definition: [checkNewFields],
  assignment: [checkUnpacking, checkUnread],
  expression_statement: [checkStatement],
};

export async function checkFile(reader: Reader, file: SourceFile): Promise<Fault[]> {
  const faults = [
    ...(await flatMapInTurns(file.scopes.imports, (binding) => checkImport(reader, file, binding))),
    ...(await flatMapInTurns(
      file.nodes,
      (node) => CHECKS[node.type]?.flatMap((check) => check(reader, file, node)) ?? [],
    )),
  ];
  return flatMapInTurns(faults, (fault) => (isProvidedFor(fault.node) ? [] : [fault]));
}
