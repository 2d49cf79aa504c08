import { setTimeout as sleep } from "node:timers/promises";
import type { Octokit } from "@octokit/rest";

const ATTEMPTS = 4;

/** What the Action's client and Probot's have in common. */
export type GitHub = Pick<Octokit, "rest" | "paginate" | "graphql" | "hook">;

export type Repository = { owner: string; repo: string };

interface RequestFailure {
  status?: number;
  message?: string;
  response?: { headers?: Record<string, string | number | undefined> };
}

export function statusOf(error: unknown): number | undefined {
  return (error as RequestFailure | undefined)?.status;
}

/** Whether the token may not do this. A rate limit has the same status. */
export function isForbidden(error: unknown): boolean {
  const { status, message = "", response } = error as RequestFailure;
  const { "retry-after": wait, "x-ratelimit-remaining": left } = response?.headers ?? {};
  return status === 403 && wait === undefined && String(left) !== "0" && !/rate limit/i.test(message);
}

/** Whether the request may or may not have taken effect. Octokit gives a lost connection the status 500. */
export function isTransient(error: unknown): boolean {
  // "terminated" is how fetch reports a body that broke off.
  return (statusOf(error) ?? 0) >= 500 || (error as Error).message === "terminated";
}

/** Whether GitHub answered that it will not do this, so that asking again at once is of no use. */
export function isRefusal(error: unknown): boolean {
  return (error as Error).name === "GraphqlResponseError" || (statusOf(error) !== undefined && !isTransient(error));
}

/** A request that failed may have taken effect, so `work` starts again from what GitHub now holds. */
export async function repeating<T>(work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error) || attempt === ATTEMPTS) throw error;
      await sleep(500 * attempt);
    }
  }
}

/** The result, or nothing where the token may not ask. */
export async function unlessForbidden<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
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
