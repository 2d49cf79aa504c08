import type { Settings } from "../config/settings.ts";
import { Deadline } from "../support/deadline.ts";
import type { CheckFlags } from "./flags.ts";

const HOOK_SECONDS = 10;
const RUN_SECONDS = 120;

export function deadlineOf(
  { timeBudget, hook, all }: Pick<CheckFlags, "timeBudget" | "hook" | "all">,
  { hookSeconds = HOOK_SECONDS, runSeconds = RUN_SECONDS }: Settings["limits"],
): Deadline {
  return Deadline.forCommand(timeBudget ?? (hook ? hookSeconds : all ? Infinity : runSeconds));
}
