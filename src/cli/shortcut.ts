import { writeSync } from "node:fs";
import { glanceAtIndex, NOTHING_STAGED } from "../change/glance.ts";
import { REPORT_VERSION, type Report } from "../finding/report.ts";
import { summaryOf } from "../report/plain-text.ts";
import { entriesOf, unattended } from "./background/records.ts";

const [STANDARD_OUTPUT, STANDARD_ERROR] = [1, 2];
const EMPTY: Report = { version: REPORT_VERSION, findings: [], models: [], unreached: [], skipped: [] };

/** The flags that leave the staged change as what is checked, with the values that are sure to be valid. */
const SWITCHES = ["--hook", "--no-trace", "--fix"];
const VALUES = new Map([
  ["--python", /^[^-]/],
  ["--format", /^(text|json)$/],
  ["--fail-on", /^(error|warning|never)$/],
  ["--device", /^(auto|cpu|cuda)$/],
]);

/** Nothing for a command line that holds anything else. */
function plainFlags(args: readonly string[]): Map<string, string> | undefined {
  const flags = new Map<string, string>();
  for (let index = 0; index < args.length; index++) {
    const [, name = "", attached] = /^([^=]*)(?:=(.*))?$/s.exec(args[index] ?? "") ?? [];
    const isSwitch = SWITCHES.includes(name) && attached === undefined;
    const value = isSwitch ? "" : (attached ?? args[++index] ?? "");
    if (!isSwitch && !VALUES.get(name)?.test(value)) return undefined;
    flags.set(name, value);
  }
  return flags;
}

async function isUsable(python: string): Promise<boolean> {
  const { findInterpreter } = await import("../environment/find-interpreter.ts");
  return findInterpreter({ python }).then(Boolean, () => false);
}

/**
 * Most commits hold no deep-learning code, and should not wait even for the parser of the command line.
 * The launcher calls this first, from a small bundle of its own. Returns whether the run is over.
 */
export async function answerAtOnce(args: string[]): Promise<boolean> {
  const flags = plainFlags(args);
  if (!flags || (flags.has("--hook") && process.env.PRE_COMMIT_TO_REF)) return false;
  const staged = glanceAtIndex();
  if (staged === "unknown" || (staged === "empty" && flags.has("--fix"))) return false;
  if (flags.has("--hook") && [...entriesOf(process.cwd(), "finished"), ...unattended(process.cwd())].length > 0)
    return false;
  const python = flags.get("--python");
  if (python && !(await isUsable(python))) return false;
  try {
    if (flags.get("--format") === "json") writeSync(STANDARD_OUTPUT, `${JSON.stringify(EMPTY, null, 2)}\n`);
    else if (!flags.has("--hook")) writeSync(STANDARD_OUTPUT, `dgr-hook: ${summaryOf(EMPTY)}\n`);
    if (staged === "empty" && !flags.has("--hook")) writeSync(STANDARD_ERROR, `dgr-hook: ${NOTHING_STAGED}\n`);
    return true;
  } catch {
    // The full command knows what to say about an output that cannot be written.
    return false;
  }
}
