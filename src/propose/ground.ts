/** When a use with made-up values can be held against a change. */
import type { ChangedLine, ChangedLines } from "../diagnose/changed-lines.ts";
import type { Proposal } from "../trace/protocol.ts";
import type { Bench } from "../witness/bench.ts";
import { Crash } from "../witness/crash.ts";
import { repeating } from "../witness/executor.ts";
import { WITNESS_PATH } from "../witness/suspicion.ts";
import type { Trial } from "../witness/trial.ts";

const escaped = (name: string): string => name.replace(/\W/g, "\\$&");

/** The name by which callers know the definition whose header this is. */
function calleeOf({ statement, text }: ChangedLine): string | undefined {
  const name = /^(?:async )?def (\w+)/.exec(text)?.[1];
  return name === "__init__" ? statement?.above("class_definition")?.child("name")?.text : name;
}

/** Whether the change may mean these definitions to be given other values than before. */
export function asksForOtherValues({ lines, removed }: ChangedLines, callees: readonly string[]): boolean {
  const names = callees.filter(Boolean);
  const call = new RegExp(`(?<!def |class |\\w)(${names.map(escaped).join("|")})\\(`);
  const rewritesHeader = (line: ChangedLine): boolean =>
    names.includes(calleeOf(line) ?? "") && line.pieces.some(({ old }) => /\w/.test(old));
  const rewritten = lines.flatMap(({ text, old }) => (old === undefined ? [] : [text, old]));
  const texts = [...rewritten, ...removed.map(({ old }) => old)];
  return names.length > 0 && (texts.some((text) => call.test(text)) || lines.some(rewritesHeader));
}

/** Whether a changed line reads an argument in whose place base takes any object. Base then never showed it to be fair. */
export async function readsIdleValue(
  { changes, executor }: Bench,
  { controls = {}, test }: Proposal,
): Promise<boolean> {
  const words = new Set(changes.lines.flatMap(({ text }) => text.match(/\w+/g) ?? []));
  const read = Object.entries(controls).filter(([name]) => words.has(name));
  const results = await executor.execute(
    "base",
    repeating(read.map(([, text]) => ({ path: WITNESS_PATH, text, test }))),
  );
  return results.some(({ status }) => status === "passed");
}

/** Whether a layer is given a width that the code itself made, so that no argument of ours has a part in it. */
export async function isAtOddsWithItself(bench: Bench, trial: Trial): Promise<boolean> {
  const isAboutSizes = trial.head.type === "RuntimeError" && /\d/.test(trial.head.message);
  return isAboutSizes && !!(await Crash.of(bench, trial))?.isOwnMismatch;
}
