import { setTimeout as sleep } from "node:timers/promises";
import OpenAI, { APIConnectionError, APIError } from "openai";
import * as z from "zod";
import type { LlmSetting } from "../../config/settings.ts";
import { proxiedFetch } from "../../support/network.ts";

/** Enough for a patch, and soon over if a small model rambles. */
const FEW_TOKENS = 800;
/** A model that thinks before it answers spends the same allowance on that. */
const MANY_TOKENS = 16_000;
const LARGEST_RESPONSE = 1_000_000;
const RETRY_MILLISECONDS = 1000;

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

/** The server gave no answer. The message is ours: a server's own may quote the key. */
export class ServerFailure extends Error {}

const completion = z.object({
  choices: z.array(
    z.object({ finish_reason: z.string().nullish(), message: z.object({ content: z.string().nullish() }) }),
  ),
});

/** The client adds headers from `OPENAI_*` variables, which are meant for another server, so all are set here. */
function fetchWith(key: string | undefined): typeof fetch {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const send = proxiedFetch();
  return async (url, init) => {
    const response = await send(url, { ...init, headers, redirect: "manual" });
    let size = 0;
    const limited = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        size += chunk.length;
        if (size > LARGEST_RESPONSE) throw new ServerFailure("the server's response was too large");
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(limited), response);
  };
}

function failureOf(error: unknown, signal: AbortSignal): ServerFailure {
  if (error instanceof ServerFailure) return error;
  if (signal.aborted) return new ServerFailure("the server did not answer in time");
  if (error instanceof APIConnectionError) return new ServerFailure("the server could not be reached");
  if (error instanceof APIError) return new ServerFailure(`the server answered with status ${error.status}`);
  return new ServerFailure("the server's response was not a chat completion");
}

/** Asks an OpenAI-compatible server. No set of parameters suits them all, so it learns what this one refuses. */
export class Chat {
  private readonly client: OpenAI;
  private formats = ["json_schema", "json_object"];
  private takesMaxTokens = true;
  private takesTemperature = true;
  /** Nothing leaves the limit to the server. */
  private tokens: number | undefined = FEW_TOKENS;

  constructor(
    private readonly setting: LlmSetting,
    key: string | undefined,
  ) {
    // The client's own retries obey any `retry-after`, however long.
    const own = { apiKey: "set by fetch", fetch: fetchWith(key), maxRetries: 0, logLevel: "off" } as const;
    this.client = new OpenAI({ ...own, baseURL: setting.baseUrl });
  }

  /** Nothing if the answer was refused or empty. Throws `ServerFailure`. */
  async ask(messages: Message[], schema: Record<string, unknown>, signal: AbortSignal): Promise<string | undefined> {
    for (let mayRetry = true; ; ) {
      try {
        const response = await this.client.chat.completions.create(this.request(messages, schema), { signal });
        const [choice] = completion.parse(response).choices;
        if (choice?.finish_reason !== "length") return choice?.message.content || undefined;
        if (this.tokens !== FEW_TOKENS) throw new ServerFailure(this.cutOff);
        this.tokens = MANY_TOKENS;
      } catch (error) {
        const status: number = (error instanceof APIError && error.status) || 0;
        if (status >= 400 && status !== 429 && this.adaptTo((error as APIError).message)) continue;
        if (!mayRetry || (status !== 429 && status < 500)) throw failureOf(error, signal);
        mayRetry = false;
        await sleep(RETRY_MILLISECONDS);
      }
    }
  }

  private get cutOff(): string {
    const room = this.tokens ? `${this.tokens} tokens` : "all that the server allows";
    return `its answer was cut off even with room for ${room}; give the server more context, or turn thinking off`;
  }

  private request(messages: Message[], schema: Record<string, unknown>): OpenAI.ChatCompletionCreateParamsNonStreaming {
    const [format] = this.formats;
    const json_schema = { name: "patch", strict: true, schema };
    return {
      model: this.setting.model,
      messages,
      ...(this.takesMaxTokens ? { max_tokens: this.tokens } : { max_completion_tokens: this.tokens }),
      ...(this.takesTemperature && { temperature: 0 }),
      ...(format === "json_schema" && { response_format: { type: format, json_schema } }),
      ...(format === "json_object" && { response_format: { type: format } }),
    };
  }

  /** Gives up the parameter that a refusal names. Each can be given up only once. */
  private adaptTo(refusal: string): boolean {
    // More than a small context holds.
    if (this.tokens === MANY_TOKENS && /tokens|context/i.test(refusal)) this.tokens = undefined;
    else if (this.takesMaxTokens && /max_(completion_)?tokens/.test(refusal)) this.takesMaxTokens = false;
    else if (this.takesTemperature && /temperature/.test(refusal)) this.takesTemperature = false;
    else if (this.formats.length > 0 && /response.format|json.(schema|object)|grammar|structured/i.test(refusal))
      this.formats = this.formats.slice(1);
    else return false;
    return true;
  }
}
