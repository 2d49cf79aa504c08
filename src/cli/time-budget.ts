import type { LlmSetting, Settings } from "../config/settings.ts";
import { Deadline } from "../support/deadline.ts";
import type { CheckFlags } from "./flags.ts";

const HOOK_SECONDS = 10;
const RUN_SECONDS = 120;
/** On top of that for a review by a language model, which may think for minutes. */
const REVIEW_SECONDS = 780;

export function deadlineOf(
  { timeBudget, hook, all }: Pick<CheckFlags, "timeBudget" | "hook" | "all">,
  { hookSeconds = HOOK_SECONDS, runSeconds }: Settings["limits"],
  llm?: LlmSetting,
): Deadline {
  const set = timeBudget ?? (hook && !llm?.review ? hookSeconds : all ? Infinity : runSeconds);
  return Deadline.forCommand(set ?? RUN_SECONDS, set === undefined && llm?.review ? REVIEW_SECONDS : 0);
}
