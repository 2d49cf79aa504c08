/** The language model and the witnesses of a check on the command line. */
import { readFile } from "node:fs/promises";
import { chooseLlm } from "../config/llm-choice.ts";
import { loadUsersModel } from "../config/load-settings.ts";
import type { LlmSetting, LlmWishes, Settings } from "../config/settings.ts";
import { MODELS_REVIEW, type Report } from "../finding/report.ts";
import { type Message, promptOf } from "../llm/model.ts";
import { counted } from "../report/plain-text.ts";
import { decodeText, encode, encodingOf } from "../source/text.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { printableLines } from "../support/printable.ts";
import type { Suspicion } from "../witness/suspicion.ts";
import type { CheckFlags } from "./flags.ts";
import { say } from "./terminal.ts";

const MOST_WITNESSES = 200;

export function wishesIn({ llmModel, llmUrl, llmCommand, llmReview, llmTokens }: Partial<CheckFlags>): LlmWishes {
  return { model: llmModel, baseUrl: llmUrl, command: llmCommand, review: llmReview, tokens: llmTokens };
}

export async function modelOf(given: LlmWishes, { llm: repository }: Settings): Promise<LlmSetting | undefined> {
  return chooseLlm({ given, user: await loadUsersModel(), repository });
}

/** A dry run needs no model. */
export async function llmOf(flags: CheckFlags, settings: Settings): Promise<LlmSetting | undefined> {
  if (!flags.llmDryRun) return modelOf(wishesIn(flags), settings);
  const chosen = await modelOf({ ...wishesIn(flags), review: undefined }, settings);
  return { model: "a language model", tokens: flags.llmTokens, ...chosen, review: true };
}

let printed = 0;

export function printPrompt(messages: Message[]): void {
  process.stdout.write(`===== request ${++printed} =====\n${printableLines(promptOf(messages))}`);
}

/** Returns the exit status. */
export function endDryRun({ skipped, llm }: Report): number {
  for (const { check, reason } of skipped.filter(
    ({ check }) => check.startsWith(MODELS_REVIEW) || check === "witnesses",
  ))
    say(`left out ${check}: ${reason}`);
  const known = llm ? `, since ${counted(llm.remembered, "answer")} came from the cache` : "";
  say(`nothing was sent; a review would start with ${counted(printed, "request")}${known}`);
  return 0;
}

async function refuseSyntaxErrors(all: readonly Suspicion[], python: string): Promise<void> {
  const { compilerProblems } = await import("../python/syntax-errors.ts");
  const sources = all.map(({ witness: { text } }) => ({
    bytes: encode(text, encodingOf(Buffer.from(text))),
    allowsAwait: false,
  }));
  for (const [index, problem] of (await compilerProblems(python, sources))?.entries() ?? []) {
    if (problem) throw new UserError(`--witness: ${all[index]?.name}, line ${problem.line}: ${problem.message}`);
  }
}

/** `pathIn` gives a file's path in the repository, and throws for one outside. */
export async function witnessesOf(
  names: readonly string[],
  pathIn: (name: string) => string,
  python: string | undefined,
): Promise<Suspicion[]> {
  if (names.length === 0) return [];
  const { suspicionsIn } = await import("../witness/suspicion.ts");
  const savedAt = (name: string): string | undefined => {
    try {
      return pathIn(name);
    } catch {
      return undefined;
    }
  };
  const files = [...new Set(names)].map(async (name) => {
    const bytes = await readFile(name).catch((error) => {
      throw new UserError(`--witness: cannot read ${name}: ${messageOf(error)}`);
    });
    return suspicionsIn({ name, text: decodeText(bytes), savedAt: savedAt(name) });
  });
  const all = (await Promise.all(files)).flat();
  if (all.length > MOST_WITNESSES)
    throw new UserError(`--witness: there are ${all.length}, and a check runs at most ${MOST_WITNESSES}`);
  if (python) await refuseSyntaxErrors(all, python);
  return all;
}
