import { setTimeout as sleep } from "node:timers/promises";
import { OpenAI } from "openai";
import * as z from "zod";
import { proxiedFetch } from "../support/network.ts";
import { LARGEST_ANSWER, type LanguageModel, NoAnswer, type Question, type Reply } from "./model.ts";

const RETRY_MILLISECONDS = 1000;
/** The client's own wait, which the caller's signal ends long before. */
const NEVER = 2 ** 31 - 1;

const parts = z.array(z.object({ type: z.string(), text: z.unknown().optional() }));
const completion = z.object({
  choices: z.array(
    z.object({ finish_reason: z.string().nullish(), message: z.object({ content: z.string().or(parts).nullish() }) }),
  ),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).optional().catch(undefined),
});
type Completion = z.infer<typeof completion>;

/** Some servers send a list, with the model's thoughts as parts of another type. */
function textOf({ choices: [choice] }: Completion): string | undefined {
  const content = choice?.message.content ?? "";
  const isText = ({ type, text }: z.infer<typeof parts>[number]): boolean =>
    type === "text" && typeof text === "string";
  const text =
    typeof content === "string" ? content : content.flatMap((part) => (isText(part) ? part.text : [])).join("");
  return text || undefined;
}

/** Sends the key and no other header: the client would add some from `OPENAI_*` variables, and about this machine. */
function bareFetch(key: string | undefined): typeof fetch {
  const send = proxiedFetch();
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  return async (url, init) => {
    const response = await send(url, { ...init, headers, redirect: "manual" });
    let size = 0;
    const limited = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        size += chunk.length;
        if (size > LARGEST_ANSWER) throw new NoAnswer("the server's response was too large");
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(limited), response);
  };
}

/** Any OpenAI-compatible server. No set of parameters suits them all, so it learns what this one refuses. */
export class Server implements LanguageModel {
  private readonly client: OpenAI;
  private formats = ["json_schema", "json_object"];
  private takesMaxTokens = true;
  private takesTemperature = true;
  private allowance: "usual" | "most" | "the server's" = "usual";

  constructor(
    private readonly model: string,
    url: string,
    key: string | undefined,
  ) {
    const { origin, pathname, searchParams } = new URL(url);
    this.client = new OpenAI({
      baseURL: origin + pathname,
      defaultQuery: Object.fromEntries(searchParams),
      apiKey: "sent by our own fetch",
      fetch: bareFetch(key),
      // It would wait for as long as a busy server asks.
      maxRetries: 0,
      timeout: NEVER,
      logLevel: "off",
    });
  }

  async ask(question: Question, signal: AbortSignal): Promise<Reply> {
    const tokens = { sent: 0, received: 0 };
    for (let mayRetry = true; ; ) {
      const { allowance } = this;
      const answer = await this.post(question, signal);
      if (answer instanceof OpenAI.APIError) {
        const status = Number(answer.status);
        if (status >= 400 && status !== 429 && this.adaptTo(answer.message, status)) continue;
        if (!mayRetry || (status !== 429 && status < 500))
          throw new NoAnswer(`the server answered with status ${status}`);
        mayRetry = false;
        await sleep(RETRY_MILLISECONDS);
        continue;
      }
      tokens.sent += answer.usage?.prompt_tokens ?? 0;
      tokens.received += answer.usage?.completion_tokens ?? 0;
      if (answer.choices[0]?.finish_reason !== "length")
        return { text: textOf(answer), tokens: answer.usage && tokens };
      if (allowance !== "usual" || question.room.most <= question.room.usual) {
        const room = allowance === "the server's" ? "all that the server allows" : `${question.room.most} tokens`;
        throw new NoAnswer(
          `its answer was cut off even with room for ${room}; give the server more context, or turn thinking off`,
        );
      }
      this.allowance = "most";
    }
  }

  /** The names of the models that it offers. */
  async models(signal: AbortSignal): Promise<string[]> {
    const listed = await this.client.models.list({ signal }).catch(() => undefined);
    return listed?.data.map(({ id }) => String(id)) ?? [];
  }

  private async post(
    question: Question,
    signal: AbortSignal,
  ): Promise<Completion | InstanceType<typeof OpenAI.APIError>> {
    try {
      return completion.parse(await this.client.chat.completions.create(this.request(question), { signal }));
    } catch (error) {
      if (signal.aborted) throw new NoAnswer("the server did not answer in time");
      if (error instanceof NoAnswer) throw error;
      if (error instanceof OpenAI.APIError && error.status) return error;
      const isGarbled = error instanceof SyntaxError || error instanceof z.ZodError;
      throw new NoAnswer(
        isGarbled ? "the server's response was not a chat completion" : "the server could not be reached",
      );
    }
  }

  private request({ messages, schema, room }: Question): OpenAI.ChatCompletionCreateParamsNonStreaming {
    const [format] = this.formats;
    const tokens = this.allowance === "the server's" ? undefined : room[this.allowance];
    return {
      model: this.model,
      messages,
      ...(this.takesMaxTokens ? { max_tokens: tokens } : { max_completion_tokens: tokens }),
      ...(this.takesTemperature && { temperature: 0 }),
      ...(format === "json_schema" && {
        response_format: { type: format, json_schema: { name: "answer", strict: true, schema } },
      }),
      ...(format === "json_object" && { response_format: { type: format } }),
    };
  }

  /** Gives up the parameter that a refusal names. Each can be given up only once. */
  private adaptTo(refusal: string, status: number): boolean {
    // Some servers refuse where others end with `length`.
    if (this.allowance === "usual" && /tokens reached|limit was reached/i.test(refusal)) this.allowance = "most";
    else if (this.allowance !== "the server's" && /too large|context/i.test(refusal)) this.allowance = "the server's";
    else if (this.takesMaxTokens && /max_(completion_)?tokens/.test(refusal)) this.takesMaxTokens = false;
    else if (this.takesTemperature && /temperature/.test(refusal)) this.takesTemperature = false;
    else if (this.formats.length > 0 && isAboutFormat(refusal, status)) this.formats = this.formats.slice(1);
    else return false;
    return true;
  }
}

/** A server may name any keyword of a schema, so a bad request that names nothing else is taken for that too. */
function isAboutFormat(refusal: string, status: number): boolean {
  const isBadRequest = (status === 400 || status === 422) && !/tokens|context|temperature/i.test(refusal);
  return isBadRequest || /response.format|json.(schema|object)|grammar|structured/i.test(refusal);
}
