import type { Octokit } from "@octokit/rest";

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

/** The result, or nothing where GitHub says that there is no such thing. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return undefined;
    throw error;
  }
}
