import { takeKey } from "../../config/llm-key.ts";
import type { LlmSetting } from "../../config/settings.ts";
import type { Case, Problem } from "../../diagnose/problem.ts";
import type { Finding, Fix } from "../../finding/finding.ts";
import type { Deadline } from "../../support/deadline.ts";
import type { Trace } from "../../trace/protocol.ts";
import type { Verifier } from "../verify.ts";
import { draftFrom, schemaFor } from "./answer.ts";
import { Chat, type Message, ServerFailure } from "./chat.ts";
import { type Excerpts, excerptsOf, sitesOf } from "./excerpts.ts";
import { objectionToRun, objectionToText } from "./intent.ts";
import { type Diagnosis, feedback, firstMessages } from "./prompt.ts";
import { apiFaultIn } from "./real-apis.ts";

const MOST_ROUNDS = 3;
const LONGEST_ECHO = 2000;

export interface LlmOptions {
  setting: LlmSetting;
  /** For the server's answers about one finding. */
  seconds: number;
  installed?: ReadonlyMap<string, string>;
  signal?: AbortSignal;
  deadline?: Deadline;
}

/** A verified patch, or why there is none. */
export type Outcome = { fix: Fix } | { reason: string; trace?: Trace };

/** Asks a language model for patches, for all the findings of one review. */
export class LlmSearch {
  private readonly chat: Chat;
  /** A server that failed once is not waited for again. */
  private failure?: string;

  constructor(
    private readonly facts: Case,
    private readonly options: LlmOptions,
  ) {
    const { setting } = options;
    const key = takeKey(setting);
    this.chat = new Chat(setting, key);
    if (setting.keyVariable && !key) this.failure = `the variable ${setting.keyVariable} holds no key`;
  }

  async repair(finding: Finding, problem: Problem, verifier: Verifier): Promise<Outcome> {
    if (this.failure) return { reason: this.failure };
    const sites = sitesOf(finding, problem);
    const excerpts: Excerpts = await excerptsOf(this.facts, sites);
    if (excerpts.size === 0) return { reason: "there is no code of the project's to show it" };
    try {
      return await this.converse({ finding, problem, sites, excerpts }, verifier);
    } catch (error) {
      for (const signal of [this.options.signal, this.options.deadline?.signal]) signal?.throwIfAborted();
      if (!(error instanceof ServerFailure)) throw error;
      this.failure = error.message;
      return { reason: error.message };
    }
  }

  private async converse(diagnosis: Diagnosis, verifier: Verifier): Promise<Outcome> {
    const { seconds, installed } = this.options;
    const opening = await firstMessages(this.facts, diagnosis, installed);
    let messages = opening;
    const schema = schemaFor(diagnosis.excerpts);
    const seen = new Set<string | undefined>();
    let left = seconds * 1000;
    let reason = "";
    while (seen.size < MOST_ROUNDS && left > 0) {
      const started = Date.now();
      const text = await this.ask(messages, schema, left);
      left -= Date.now() - started;
      if (seen.has(text)) break;
      seen.add(text);
      const outcome = await this.judge(text, diagnosis, verifier);
      if ("fix" in outcome) return outcome;
      reason = outcome.reason;
      // Only the last exchange is kept, since local servers have little context.
      messages = [
        ...opening,
        { role: "assistant", content: (text ?? "…").slice(0, LONGEST_ECHO) },
        feedback(reason, outcome.trace),
      ];
    }
    return { reason: `its last answer was dropped, since ${reason}` };
  }

  /** `AbortSignal.any` would be shorter, but Node 20 may collect a timeout that only it holds. */
  private async ask(messages: Message[], schema: Record<string, unknown>, milliseconds: number) {
    const signals = [this.options.signal, this.options.deadline?.signal];
    for (const signal of signals) signal?.throwIfAborted();
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    const timer = setTimeout(stop, milliseconds);
    for (const signal of signals) signal?.addEventListener("abort", stop);
    try {
      return await this.chat.ask(messages, schema, waiting.signal);
    } finally {
      clearTimeout(timer);
      for (const signal of signals) signal?.removeEventListener("abort", stop);
    }
  }

  private async judge(
    text: string | undefined,
    { problem, excerpts }: Diagnosis,
    verifier: Verifier,
  ): Promise<Outcome> {
    if (text === undefined) return { reason: "it was empty" };
    const { head } = this.facts.change;
    const draft = await draftFrom(text, excerpts, head);
    if (typeof draft === "string") return { reason: draft };
    const objection =
      (await objectionToText(this.facts, draft)) ?? (await apiFaultIn(draft, head, this.options.installed));
    if (objection) return { reason: objection };

    const result = await verifier.verify(draft.patch);
    if (result.outcome === "rejected") return { reason: result.reason };
    if (result.outcome === "unfinished") return { reason: "the fault is still there with it", trace: result.trace };
    const reason = objectionToRun(problem, result.runs);
    if (reason) return { reason };
    return {
      fix: { edits: await draft.edits(), verifiedBy: result.verifiedBy, writtenBy: this.options.setting.model },
    };
  }
}
