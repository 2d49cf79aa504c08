import { takeKey } from "../config/llm-key.ts";
import type { LlmSetting } from "../config/settings.ts";
import type { LlmUse } from "../finding/report.ts";
import { type LanguageModel, type Message, NoAnswer, promptOf, tokensIn } from "./model.ts";

export const DEFAULT_TOKENS = 80_000;
const DEFAULT_SECONDS = 300;
/** A model that thinks before it answers spends the same allowance on that. */
const MOST_IN_AN_ANSWER = 16_000;
const LEAST_IN_AN_ANSWER = 500;

export interface Asked {
  messages: Message[];
  schema: Record<string, unknown>;
  /** The tokens that a direct answer fits in. */
  room: number;
  /** Where less than the usual time is left for it. */
  milliseconds?: number;
}

/** The one way to a language model in a review. It keeps to the budget of tokens, and counts them. */
export class LlmClient {
  readonly name: string;
  readonly budget: number;
  readonly use: LlmUse;
  private model?: Promise<LanguageModel>;
  private underWay = 0;

  /** Its questions end, and throw, when one of `signals` aborts. */
  constructor(
    readonly setting: LlmSetting,
    private readonly signals: readonly (AbortSignal | undefined)[] = [],
  ) {
    this.name = setting.model;
    this.budget = setting.tokens ?? DEFAULT_TOKENS;
    this.use = { model: this.name, requests: 0, remembered: 0, tokens: { sent: 0, received: 0 }, estimated: false };
  }

  /** Nothing if the answer was refused or empty. Throws `NoAnswer`. */
  async ask({ messages, schema, room, milliseconds }: Asked): Promise<string | undefined> {
    const { use } = this;
    const sent = tokensIn(promptOf(messages));
    const left = this.budget - use.tokens.sent - use.tokens.received - this.underWay - sent;
    if (left < LEAST_IN_AN_ANSWER) throw new NoAnswer(`the budget of ${this.budget} tokens is used up`);
    const question = {
      messages,
      schema,
      room: { usual: Math.min(room, left), most: Math.min(MOST_IN_AN_ANSWER, left) },
    };
    this.underWay += sent;
    try {
      this.model ??= this.connect();
      const model = await this.model;
      use.requests++;
      const { text, tokens } = await this.inTime((signal) => model.ask(question, signal), milliseconds);
      use.tokens.sent += tokens?.sent ?? sent;
      use.tokens.received += tokens?.received ?? tokensIn(text ?? "");
      use.estimated ||= !tokens;
      return text;
    } finally {
      this.underWay -= sent;
    }
  }

  private async connect(): Promise<LanguageModel> {
    const { model, command, commandFolder, baseUrl = "", keyVariable, refusal } = this.setting;
    if (refusal) throw new NoAnswer(refusal);
    if (command) return new (await import("./command.ts")).Command(command, commandFolder);
    const key = takeKey(this.setting);
    if (keyVariable && !key) throw new NoAnswer(`the variable ${keyVariable} holds no key`);
    return new (await import("./server.ts")).Server(model, baseUrl, key);
  }

  /** `AbortSignal.any` would be shorter, but Node 20 may collect a timeout that only it holds. */
  private async inTime<T>(ask: (signal: AbortSignal) => Promise<T>, milliseconds = Infinity): Promise<T> {
    const throwIfEnded = (): void => {
      for (const signal of this.signals) signal?.throwIfAborted();
    };
    throwIfEnded();
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    const timer = setTimeout(stop, Math.min(milliseconds, (this.setting.seconds ?? DEFAULT_SECONDS) * 1000));
    for (const signal of this.signals) signal?.addEventListener("abort", stop);
    try {
      return await ask(waiting.signal);
    } finally {
      clearTimeout(timer);
      for (const signal of this.signals) signal?.removeEventListener("abort", stop);
      throwIfEnded();
    }
  }
}
