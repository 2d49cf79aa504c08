import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { connectTo } from "../../src/github/connection.ts";
import { LlmClient } from "../../src/llm/client.ts";

const REPOSITORY = { owner: "acme", repo: "models" };
const JSON_TYPE = { "content-type": "application/json" };

afterEach(() => vi.unstubAllEnvs());

async function serve(listener: RequestListener, host = "127.0.0.1"): Promise<{ server: Server; url: string }> {
  const server = createServer(listener);
  await once(server.listen(0, host), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://${host}:${(server.address() as AddressInfo).port}` };
}

test("GitHub and the language model are reached through the proxy, unless NO_PROXY or localhost says otherwise", async () => {
  const answer: RequestListener = (_, response) =>
    response.writeHead(200, JSON_TYPE).end('{"choices": [{"message": {"content": "hi"}}]}');
  const [far, near, proxy] = [await serve(answer, "127.0.0.2"), await serve(answer), await serve(answer)];
  let tunnels = 0;
  proxy.server.on("connect", (_, socket) => {
    tunnels++;
    const onward = connect(Number(new URL(far.url).port), "127.0.0.2", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  async function tunnelsTo(url: string, variables: Record<string, string>): Promise<number> {
    for (const name of ["http_proxy", "https_proxy", "no_proxy"]) vi.stubEnv(name, undefined);
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"]) vi.stubEnv(name, variables[name]);
    tunnels = 0;
    await connectTo(url).rest.repos.get(REPOSITORY).catch(String);
    await new LlmClient({ model: "small", baseUrl: url }).ask({ messages: [], schema: {}, room: 800 }).catch(String);
    return tunnels;
  }
  expect(await tunnelsTo(far.url, { HTTP_PROXY: new URL(proxy.url).host })).toBe(2);
  // That server has no TLS, so only the tunnel is seen.
  expect(await tunnelsTo(far.url.replace("http", "https"), { HTTPS_PROXY: proxy.url })).toBeGreaterThan(1);
  expect(await tunnelsTo(far.url, { HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.2" })).toBe(0);
  expect(await tunnelsTo(near.url, { HTTP_PROXY: proxy.url })).toBe(0);
  expect(await tunnelsTo(near.url, { HTTPS_PROXY: proxy.url.replace("http", "socks5h") })).toBe(0);
  await expect(tunnelsTo(near.url, { HTTPS_PROXY: "http://user:secret@" })).rejects.toThrow(/^HTTPS_PROXY is not/);
});

test("what is not there is asked for once", async () => {
  let calls = 0;
  const { url } = await serve((_, response) => response.writeHead(404, JSON_TYPE).end(`{"calls": ${++calls}}`));
  await expect(connectTo(url).rest.repos.get(REPOSITORY)).rejects.toMatchObject({ status: 404 });
  expect(calls).toBe(1);
});

test("an archive may take longer in all than GitHub may be silent", async () => {
  const { url } = await serve(async (_, response) => {
    for (let piece = 0; piece < 25; piece++) await sleep(100, response.write("x"));
    response.end();
  });
  const request = { parseSuccessResponseBody: false };
  const { rest } = connectTo(url, undefined, 2000);
  const { data } = await rest.repos.downloadZipballArchive({ ...REPOSITORY, ref: "abc", request });
  expect(await text(data as ReadableStream)).toHaveLength(25);
});

test("a list that breaks off is asked for again, and never taken for an empty one", async () => {
  let calls = 0;
  const { url } = await serve((_, response) => {
    if (++calls > 1) response.writeHead(200, JSON_TYPE).end('[{"id": 1}]');
    else response.writeHead(200, JSON_TYPE).write("", () => response.socket?.end());
  });
  const github = connectTo(url);
  const comments = await github.paginate(github.rest.issues.listComments, { ...REPOSITORY, issue_number: 1 });
  expect(comments).toEqual([{ id: 1 }]);
});
