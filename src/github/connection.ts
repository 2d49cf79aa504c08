/** How the Action's client and the App's reach GitHub: through a proxy, within its rate limits, and more than once. */
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import Bottleneck from "bottleneck";
import { proxiedFetch } from "../support/network.ts";
import type { GitHub } from "./client.ts";

const RETRIES = 3;
const SILENCE_MS = 60_000;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

/** Octokit takes a body that breaks off for an empty one, so a list of comments would seem to hold none of ours. */
function wholeReplies(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    // A repository's archive is too large to hold, and its reader sees the break itself.
    if (!/\/zipball\/\w+$/.test(String(url))) await response.clone().arrayBuffer();
    return response;
  };
}

/** For a client that has Octokit's throttling and retry plugins. */
export function connectionOptions(apiUrl: string, silenceMs = SILENCE_MS) {
  const waitItOut = (_seconds: number, _request: object, _client: object, retries: number) => retries < RETRIES;
  // The pauses between writes are for the secondary limits, which an Enterprise Server has off unless told otherwise.
  const unpaced = apiUrl.endsWith("/api/v3") && {
    write: new Bottleneck.Group(),
    notifications: new Bottleneck.Group(),
  };
  return {
    request: { fetch: wholeReplies(proxiedFetch(silenceMs)) },
    throttle: { enabled: true, onRateLimit: waitItOut, onSecondaryRateLimit: waitItOut, ...unpaced },
    retry: { retries: RETRIES, retryAfterBaseValue: 200, doNotRetry: [400, 401, 403, 404, 409, 410, 422, 429, 451] },
  };
}

/** A plugin. A POST that failed may have been saved, and repeating it would double a review. */
export function postOnce({ hook }: Pick<GitHub, "hook">): void {
  hook.before("request", (options) => {
    // Always a copy: the plugins keep their counts in this object, which requests share.
    options.request = { ...options.request, ...(options.method === "POST" && { retries: 0 }) };
  });
}

export function connectTo(apiUrl: string, token?: string, silenceMs?: number): GitHub {
  const Client = Octokit.plugin(throttling, retry, postOnce);
  const identity = { auth: token, baseUrl: apiUrl, userAgent: "dgr-hook", log: QUIET };
  return new Client({ ...identity, ...connectionOptions(apiUrl, silenceMs) });
}
