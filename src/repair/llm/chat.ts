import { setTimeout as sleep } from "node:timers/promises";
import type OpenAI from "openai";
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

async function limitedText({ body }: Response): Promise<string> {
  let size = 0;
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > LARGEST_RESPONSE) throw new ServerFailure("the server's response was too large");
      stream.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(limited)).text();
}

function choiceIn(text: string): z.infer<typeof completion>["choices"][number] | undefined {
  try {
    return completion.parse(JSON.parse(text)).choices[0];
  } catch {
    throw new ServerFailure("the server's response was not a chat completion");
  }
}

/** Asks an OpenAI-compatible server. No set of parameters suits them all, so it learns what this one refuses. */
export class Chat {
  private readonly send = proxiedFetch();
  private formats = ["json_schema", "json_object"];
  private takesMaxTokens = true;
  private takesTemperature = true;
  /** Nothing leaves the limit to the server. */
  private tokens: number | undefined = FEW_TOKENS;

  constructor(
    private readonly setting: LlmSetting,
    private readonly key: string | undefined,
  ) {}

  /** Nothing if the answer was refused or empty. Throws `ServerFailure`. */
  async ask(messages: Message[], schema: Record<string, unknown>, signal: AbortSignal): Promise<string | undefined> {
    for (let mayRetry = true; ; ) {
      const { status, text } = await this.post(this.request(messages, schema), signal);
      if (status < 300) {
        const choice = choiceIn(text);
        if (choice?.finish_reason !== "length") return choice?.message.content || undefined;
        if (this.tokens !== FEW_TOKENS) throw new ServerFailure(this.cutOff);
        this.tokens = MANY_TOKENS;
        continue;
      }
      if (status >= 400 && status !== 429 && this.adaptTo(text)) continue;
      const isBusy = status === 429 || status >= 500;
      if (!mayRetry || !isBusy) throw new ServerFailure(`the server answered with status ${status}`);
      mayRetry = false;
      await sleep(RETRY_MILLISECONDS);
    }
  }

  private async post(request: object, signal: AbortSignal): Promise<{ status: number; text: string }> {
    const url = `${this.setting.baseUrl.replace(/\/$/, "")}/chat/completions`;
    const headers = { "content-type": "application/json", ...(this.key && { authorization: `Bearer ${this.key}` }) };
    try {
      const body = JSON.stringify(request);
      const response = await this.send(url, { method: "POST", headers, body, redirect: "manual", signal });
      return { status: response.status, text: await limitedText(response) };
    } catch (error) {
      if (error instanceof ServerFailure) throw error;
      throw new ServerFailure(signal.aborted ? "the server did not answer in time" : "the server could not be reached");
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
    // Some servers refuse where others end with `length`.
    if (this.tokens === FEW_TOKENS && /tokens reached|limit was reached/i.test(refusal)) this.tokens = MANY_TOKENS;
    // More than a small context holds.
    else if (this.tokens === MANY_TOKENS && /tokens|context/i.test(refusal)) this.tokens = undefined;
    else if (this.takesMaxTokens && /max_(completion_)?tokens/.test(refusal)) this.takesMaxTokens = false;
    else if (this.takesTemperature && /temperature/.test(refusal)) this.takesTemperature = false;
    else if (this.formats.length > 0 && /response.format|json.(schema|object)|grammar|structured/i.test(refusal))
      this.formats = this.formats.slice(1);
    else return false;
    return true;
  }
}
