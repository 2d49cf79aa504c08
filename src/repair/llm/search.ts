import type { Case, Problem } from "../../diagnose/problem.ts";
import type { Finding, Fix } from "../../finding/finding.ts";
import type { LlmClient } from "../../llm/client.ts";
import { NoAnswer } from "../../llm/model.ts";
import type { Trace } from "../../trace/protocol.ts";
import type { Verifier } from "../verify.ts";
import { ANSWER_SCHEMA, draftFrom } from "./answer.ts";
import { excerptsOf, sitesOf } from "./diagnosed-code.ts";
import { objectionToRun, objectionToText } from "./intent.ts";
import { type Diagnosis, feedback, firstMessages } from "./prompt.ts";
import { apiFaultIn } from "./real-apis.ts";

const MOST_ROUNDS = 3;
const LONGEST_ECHO = 2000;
/** Enough for a patch, and soon over if a small model rambles. */
const TOKENS_IN_A_PATCH = 800;

export interface LlmOptions {
  client: LlmClient;
  /** For the server's answers about one finding. */
  seconds: number;
  installed?: ReadonlyMap<string, string>;
}

/** A verified patch, or why there is none. */
export type Outcome = { fix: Fix } | { reason: string; trace?: Trace };

/** Asks a language model for patches, for all the findings of one review. */
export class LlmSearch {
  /** A server that failed once is not waited for again. */
  private failure?: string;

  constructor(
    private readonly facts: Case,
    private readonly options: LlmOptions,
  ) {}

  async repair(finding: Finding, problem: Problem, verifier: Verifier): Promise<Outcome> {
    if (this.failure) return { reason: this.failure };
    const sites = sitesOf(finding, problem);
    const excerpts = await excerptsOf(this.facts, sites);
    if (excerpts.paths.length === 0) return { reason: "there is no code of the project's to show it" };
    try {
      return await this.converse({ finding, problem, sites, excerpts }, verifier);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      this.failure = error.message;
      return { reason: error.message };
    }
  }

  private async converse(diagnosis: Diagnosis, verifier: Verifier): Promise<Outcome> {
    const { client, seconds, installed } = this.options;
    const opening = await firstMessages(this.facts, diagnosis, installed);
    let messages = opening;
    const seen = new Set<string | undefined>();
    let left = seconds * 1000;
    let reason = "";
    while (seen.size < MOST_ROUNDS && left > 0) {
      const started = Date.now();
      const text = await client.ask({ messages, schema: ANSWER_SCHEMA, room: TOKENS_IN_A_PATCH, milliseconds: left });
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
      fix: { edits: await draft.edits(), verifiedBy: result.verifiedBy, writtenBy: this.options.client.name },
    };
  }
}
