import type { Tree } from "../../change/tree.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { nodesOnLine, statementOf } from "../../python/statements.ts";
import type { Comparison } from "../../trace/compare.ts";
import { type Call, type Failure, namesConfigFile, type Site, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Case } from "../problem.ts";
import { type Mismatch, mismatchOf } from "../sizes.ts";
import { failsTheSameWay } from "../traces.ts";

/** One trace of head, with what its evidence is drawn from. */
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
  /** Whether base has this failure too. */
  isOld: boolean;
}

export async function statementAt(tree: Tree, site: Site | undefined): Promise<PlainNode | undefined> {
  const module = site && (await parsePlain(site.path, (await tree.text(site.path)) ?? ""));
  const node = site && module && nodesOnLine(module, site.line).at(-1);
  return node && statementOf(node);
}

/** A message may hold what differs from run to run, such as a temporary name. One about sizes does not. */
function mayBeReworded(a: Failure | undefined, b: Failure | undefined): boolean {
  const courseOf = ({ type, phase, step, frames, facts }: Failure): string =>
    JSON.stringify([type, phase, step?.layer, step?.op, frames.length, facts]);
  return !!a && !!b && !b.mismatch && courseOf(a) === courseOf(b);
}

export async function seenIn(facts: Case, comparison: Comparison, head: Trace): Promise<Seen> {
  const { overrides, options = {} } = comparison.build;
  const base = traceOf(comparison.base, head.key);
  const statement = await statementAt(facts.change.head, head.failure?.frames.at(-1));
  const isOld =
    failsTheSameWay(base?.failure, head.failure) ||
    (mayBeReworded(base?.failure, head.failure) &&
      !!statement &&
      statement.text === (await statementAt(facts.change.base, base?.failure?.frames.at(-1)))?.text);
  return {
    ...{ ...facts, comparison, head, base, statement, isOld },
    call: comparison.head.calls.find(({ key }) => key === head.key),
    mismatch: mismatchOf(head),
    isRefusal: !!statement?.is("raise_statement", "assert_statement") || head.failure?.type === "NotImplementedError",
    isFlipped: !!overrides || !Object.values(options).every(namesConfigFile),
  };
}
