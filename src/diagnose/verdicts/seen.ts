import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { nodesOnLine, statementOf } from "../../python/statements.ts";
import type { Comparison } from "../../trace/compare.ts";
import { type Call, namesConfigFile, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Case } from "../problem.ts";
import { type Mismatch, mismatchOf } from "../sizes.ts";

/** What a row of the verdict table goes by. */
export interface Seen extends Case {
  comparison: Comparison;
  head: Trace;
  base?: Trace;
  call?: Call;
  mismatch?: Mismatch;
  /** The innermost statement of the project's that raised. */
  statement?: PlainNode;
  /** Whether the author wrote the error: an `assert`, a `raise` or something not implemented. */
  isRefusal: boolean;
  /** Whether we set a flag or an option against the project's choice. */
  isFlipped: boolean;
}

export async function seenIn(facts: Case, comparison: Comparison, head: Trace): Promise<Seen> {
  const { overrides, options = {} } = comparison.build;
  const site = head.failure?.frames.at(-1);
  const module = site && (await parsePlain(site.path, (await facts.change.head.text(site.path)) ?? ""));
  const node = site && module && nodesOnLine(module, site.line).at(-1);
  const statement = node && statementOf(node);
  return {
    ...{ ...facts, comparison, head, statement },
    base: traceOf(comparison.base, head.key),
    call: comparison.head.calls.find(({ key }) => key === head.key),
    mismatch: mismatchOf(head),
    isRefusal: !!statement?.is("raise_statement", "assert_statement") || head.failure?.type === "NotImplementedError",
    isFlipped: !!overrides || !Object.values(options).every(namesConfigFile),
  };
}
