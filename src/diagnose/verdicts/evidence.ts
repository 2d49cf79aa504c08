/** What speaks for a further call: nobody asked for it, so its failure counts only with evidence. */
import { calledName } from "../../python/call-arguments.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import { passed, traceOf } from "../../trace/protocol.ts";
import { factIn } from "../../trace/schema/facts.ts";
import { dependsOn, sidesOf } from "../sizes.ts";
import { refusesEverything } from "./refusals.ts";
import type { Seen } from "./seen.ts";

const shortName = ({ head }: Seen): string => head.callee?.name.split(".").at(-1) ?? "";

export async function refusesOurCall(seen: Seen): Promise<boolean> {
  const { head, call, changes, isRefusal, isFlipped } = seen;
  const isOurs = isFlipped || Object.keys(call?.inputs ?? {}).length > 0 || !!changes.at(head.failure?.frames.at(-1));
  if (isRefusal) return isOurs && !(await refusesEverything(seen));
  // A layer that was resized on purpose refuses a size that we made up, which base may have happened to take.
  const ourSides = sidesOf(seen.mismatch).filter((size) => dependsOn(size, "input", "guess"));
  if (call?.solved && ourSides.length === 1) return true;
  const wantsMore = isFlipped || head.variation === "choice" || head.variation === "optional-input";
  return wantsMore && !!factIn(head.failure, "missing-value");
}

/** Whether the change also edited a call of it, or a helper's parameters, and so may mean it to take other arguments. */
export function callersChanged(seen: Seen): boolean {
  const isCall = (node: PlainNode): boolean => calledName(node) === shortName(seen);
  const isResigned = ({ text }: { text: string }): boolean => text.startsWith(`def ${seen.head.callee?.name}(`);
  const editsCall = ({ statement }: { statement?: PlainNode }): boolean =>
    !!statement?.find("call").some((node) => isCall(node) && seen.changes.wrote(node));
  const rewritten = seen.changes.lines.filter(({ old, pieces }) => old !== undefined && pieces.length > 0);
  return !!seen.call?.solved && rewritten.some((line) => isResigned(line) || editsCall(line));
}

/** It fails in a changed line, and base has no such call to compare with. */
export function failsInNewCode({ head, base, changes }: Seen): boolean {
  return !base?.failure && !!changes.at(head.failure?.frames.at(-1));
}

export function noValueHelps({ head: { failure }, mismatch, comparison }: Seen): boolean {
  if (factIn(failure, "undefined-name")) return true;
  const isOurs = sidesOf(mismatch).some((size) => dependsOn(size, "input", "unknown", "guess"));
  return mismatch?.relation === "equal" && !!failure?.step?.leaf && !isOurs && !comparison.build.overrides;
}

/** A choice may call for another input, or for a state that something else sets up. */
export function followsFromChoice({ head: { variation, failure, steps }, mismatch, call }: Seen): boolean {
  const lacksState = failure?.type === "AttributeError" || failure?.type === "KeyError";
  const tookItsInput = steps.some(({ parameters }) => parameters) && !call?.solved;
  const mayBeOurs = mismatch
    ? sidesOf(mismatch).some((size) => dependsOn(size, "input", "unknown", "guess"))
    : !tookItsInput;
  return variation === "choice" && !lacksState && !mayBeOurs;
}

/** A method without arguments, of a model that the project builds so, which the project calls somewhere. */
export async function projectMakesCall(seen: Seen): Promise<boolean> {
  const { head, change } = seen;
  if (!head.stated || factIn(head.failure, "missing-value")) return false;
  for (const path of (await change.head.mentioning([`.${shortName(seen)}()`])).slice(0, 8)) {
    const calls = (await parsePlain(path, (await change.head.text(path)) ?? ""))?.find("call") ?? [];
    if (calls.some((call) => calledName(call) === shortName(seen))) return true;
  }
  return false;
}

export function failsWithinItsBound({ head, mismatch }: Seen): boolean {
  const isOffByOne = mismatch?.relation === "equal" && Math.abs(mismatch.expected.value - mismatch.actual.value) === 1;
  return head.variation === "admitted-size" && isOffByOne;
}

export function hasSizeWrittenOut({ head, comparison, statement, mismatch }: Seen): boolean {
  const { writtenOut } = comparison.build;
  const isWritten = statement?.find("integer").some(({ text }) => Number(text) === writtenOut);
  const isOurs = sidesOf(mismatch).some((size) => dependsOn(size, "input"));
  const isAboutShapes = !!mismatch || !!factIn(head.failure, "about-shapes");
  return !!isWritten && isAboutShapes && !isOurs && passed(traceOf(comparison.head, head.subject ?? ""));
}
