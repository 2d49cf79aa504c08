import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Message } from "../../src/llm/model.ts";

export type Reply = (response: ServerResponse, body: Received["body"]) => void;

export interface Received {
  url?: string;
  headers: IncomingHttpHeaders;
  body: { messages: Message[]; response_format?: { type: string }; [parameter: string]: unknown };
}

export const responds =
  (status: number, body: unknown, headers: Record<string, string> = {}): Reply =>
  (response) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body));

export const says = (content: string | null, finish_reason = "stop"): Reply =>
  responds(200, { choices: [{ finish_reason, message: { role: "assistant", content } }] });

export const refuses = (status: number, message: string): Reply => responds(status, { error: { message } });

export const patchOf = (path: string, ...edits: [line: number, code: string][]): string =>
  JSON.stringify({ edits: edits.map(([line, code]) => ({ path, line, endLine: line, code })) });

/** A server on loopback that gives these replies in turn, and the last one from then on. Call it inside a test. */
export async function llmServer(...replies: Reply[]): Promise<{ url: string; requests: Received[]; close(): void }> {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = (request.method === "GET" ? {} : await json(request)) as Received["body"];
    requests.push({ url: request.url, headers: request.headers, body });
    (replies[requests.length - 1] ?? replies.at(-1))?.(response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = (): void => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close };
}
