import { setTimeout as sleep } from "node:timers/promises";
import type { Octokit } from "@octokit/rest";

/** What the Action's client and Probot's have in common. */
export type GitHub = Pick<Octokit, "rest" | "paginate" | "graphql" | "hook">;

export type Repository = { owner: string; repo: string };

interface RequestFailure {
  status?: number;
  message?: string;
  response?: { headers?: Record<string, string | number | undefined> };
}

const ATTEMPTS = 4;
const FIRST_PAUSE_MS = 200;
const REQUEST_TIMEOUT_MS = 60_000;

export function statusOf(error: unknown): number | undefined {
  return (error as RequestFailure | undefined)?.status;
}

/** How long GitHub asks us to wait, or nothing if the error is not a rate limit. */
export function rateLimitWait(error: unknown, attempt = 1): number | undefined {
  const { status, message = "", response } = error as RequestFailure;
  if (status !== 403 && status !== 429) return undefined;
  const headers = response?.headers ?? {};
  if (headers["retry-after"] !== undefined) return Number(headers["retry-after"]) * 1000;
  if (String(headers["x-ratelimit-remaining"]) === "0") {
    return Math.max(0, Number(headers["x-ratelimit-reset"]) * 1000 - Date.now()) + 1000;
  }
  return status === 429 || /rate limit/i.test(message) ? 60_000 * 2 ** (attempt - 1) : undefined;
}

/** Whether the request may or may not have taken effect. Octokit gives a lost connection the status 500. */
export function isTransient(error: unknown): boolean {
  const { name, message } = error as Error;
  // "terminated" is how fetch reports a body that broke off.
  return (statusOf(error) ?? 0) >= 500 || name === "TimeoutError" || message === "terminated";
}

/**
 * Makes a client obey rate limits and repeat the requests that are safe to repeat.
 * Octokit's own plugins also repeat a failed POST, which doubles a review that was in fact saved.
 */
export function patient(github: GitHub): GitHub {
  let pausedUntil = 0;
  github.hook.wrap("request", async (request, options) => {
    for (let attempt = 1; ; attempt++) {
      while (Date.now() < pausedUntil) await sleep(pausedUntil - Date.now());
      // Inner hooks are bound to this very object, so a copy would not reach them.
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      try {
        return await request(options);
      } catch (error) {
        const wait = rateLimitWait(error, attempt);
        if (wait !== undefined) pausedUntil = Math.max(pausedUntil, Date.now() + wait);
        const repeatable = wait !== undefined || (isTransient(error) && options.method !== "POST");
        if (!repeatable || attempt === ATTEMPTS) throw error;
        if (wait === undefined) await sleep(FIRST_PAUSE_MS * 2 ** (attempt - 1));
      }
    }
  });
  return github;
}

/** The result, or nothing where GitHub says that there is no such thing. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return undefined;
    throw error;
  }
}
