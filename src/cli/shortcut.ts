import { writeSync } from "node:fs";
import { nothingStagedMatters } from "../change/glance.ts";
import { summaryOf } from "../report/plain-text.ts";

const STANDARD_OUTPUT = 1;

/**
 * Most commits hold no deep-learning code, and should not wait even for the parser of the command line.
 * The launcher calls this first, from a small bundle of its own. Returns whether the run is over.
 */
export function answerAtOnce(args: string[]): boolean {
  const isHook = args.join(" ") === "--hook" && !process.env.PRE_COMMIT_TO_REF;
  if (!(isHook || args.length === 0) || !nothingStagedMatters()) return false;
  if (!isHook) writeSync(STANDARD_OUTPUT, `dgr-hook: ${summaryOf({ findings: [], models: [] })}\n`);
  return true;
}
