import { afterEach, expect, test, vi } from "vitest";
import { Server } from "../../src/llm/server.ts";
import { llmServer, type Reply, refuses, responds, says } from "../support/llm-server.ts";

const QUESTION = {
  messages: [{ role: "user" as const, content: "hello" }],
  schema: { type: "object" },
  room: { usual: 800, most: 16_000 },
};
const ask = async (baseUrl: string, key?: string, signal = new AbortController().signal) =>
  (await new Server("small", baseUrl, key).ask(QUESTION, signal)).text;

afterEach(() => vi.unstubAllEnvs());

test("sends the configured key, and nothing from the client's own variables", async () => {
  const [server, other] = [await llmServer(says("hi")), await llmServer(says("wrong server"))];
  vi.stubEnv("OPENAI_BASE_URL", other.url);
  vi.stubEnv("OPENAI_API_KEY", "unrelated-key");
  vi.stubEnv("OPENAI_ORG_ID", "unrelated-organization");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-extra: unrelated-header");
  expect([await ask(server.url), await ask(server.url, "configured")]).toEqual(["hi", "hi"]);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer configured"]);
  expect(server.requests[0]).toMatchObject({ url: "/v1/chat/completions", body: { model: "small", max_tokens: 800 } });
  expect(JSON.stringify(server.requests)).not.toContain("unrelated");
});

test("gives up each parameter that the server refuses", async () => {
  const server = await llmServer(
    refuses(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    refuses(400, "Unsupported value: 'temperature'"),
    refuses(400, "response_format json_schema is not supported"),
    refuses(500, "response_format is not supported"),
    says("hi"),
  );
  expect(await ask(server.url)).toBe("hi");
  const formats = server.requests.map(({ body }) => body.response_format?.type);
  expect(formats).toEqual(["json_schema", "json_schema", "json_schema", "json_object", undefined]);
  expect(Object.keys(server.requests[4]?.body ?? {})).toEqual(["model", "messages", "max_completion_tokens"]);
});

test("keeps the query of its URL, and reads an answer that comes in parts", async () => {
  const content = [
    { type: "thinking", thinking: [] },
    { type: "text", text: "h" },
    { type: "text", text: "i" },
  ];
  const server = await llmServer(responds(200, { choices: [{ message: { content } }], usage: null }));
  expect(await ask(`${server.url}/?api-version=2024-10-21&tenant=a%20b`)).toBe("hi");
  expect(server.requests[0]?.url).toBe("/v1/chat/completions?api-version=2024-10-21&tenant=a%20b");
});

test.each(["maxItems", "additionalProperties"])(
  "does without a schema where the server refuses `%s`",
  async (keyword) => {
    const server = await llmServer(refuses(400, `Invalid request: '${keyword}' is not permitted`), says("hi"));
    expect(await ask(server.url)).toBe("hi");
    expect(server.requests.map(({ body }) => body.response_format?.type)).toEqual(["json_schema", "json_object"]);
  },
);

test("tries a busy server once more, without the long wait that it asks for", async () => {
  const server = await llmServer(responds(429, {}, { "retry-after": "3600" }), says("hi"));
  expect(await ask(server.url)).toBe("hi");
});

test.each<[string, Reply, string, number]>([
  ["a refusal that quotes the key", refuses(401, "bad key: secret"), "the server answered with status 401", 1],
  ["an error that lasts", refuses(503, "loading"), "the server answered with status 503", 2],
  ["the same refusal every time", refuses(400, "max_tokens"), "the server answered with status 400", 2],
  ["a redirect", responds(307, {}, { location: "/elsewhere" }), "the server answered with status 307", 1],
  ["broken JSON", responds(200, "<html>"), "the server's response was not a chat completion", 1],
  ["other JSON", responds(200, { ok: true }), "the server's response was not a chat completion", 1],
  ["a flood", says("x".repeat(2_000_000)), "the server's response was too large", 1],
  ["a dropped connection", (response) => response.destroy(), "the server could not be reached", 1],
])("fails in its own words on %s", async (_, reply, message, count) => {
  const server = await llmServer(reply);
  await expect(ask(server.url, "secret")).rejects.toThrow(new RegExp(`^${message}$`));
  expect(server.requests).toHaveLength(count);
});

test.each<[string, Reply]>([
  ["before the headers", () => {}],
  ["in the body", (response) => response.writeHead(200, { "content-type": "application/json" }).write("{")],
])("stops waiting for a server that stalls %s", async (_, reply) => {
  const server = await llmServer(reply);
  await expect(ask(server.url, undefined, AbortSignal.timeout(400))).rejects.toThrow("did not answer in time");
});

test("takes a null answer for none", async () => {
  expect(await ask((await llmServer(says(null))).url)).toBeUndefined();
});

test("a model that thinks gets more room, then all that its context has, and then the reason is given", async () => {
  const thinking = await llmServer(says("", "length"), says("hi"));
  expect(await ask(thinking.url)).toBe("hi");
  const spent = await llmServer(refuses(400, "max_tokens or model output limit was reached"), says("hi"));
  expect(await ask(spent.url)).toBe("hi");
  expect(spent.requests.map(({ body }) => body.max_tokens)).toEqual([800, 16_000]);
  const tooMany = refuses(400, "'max_tokens' is too large: this model's maximum context length is 8192 tokens");
  const endless = await llmServer(says(null, "length"), tooMany, says(null, "length"));
  await expect(ask(endless.url)).rejects.toThrow("cut off even with room for all that the server allows");
  expect(endless.requests.map(({ body }) => body.max_tokens)).toEqual([800, 16_000, undefined]);
});
