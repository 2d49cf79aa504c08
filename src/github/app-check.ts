import type { GitHub } from "./client.ts";
import type { PullRequest } from "./pull-request.ts";

export const CHECK_NAME = "dgr-hook";

/** A check run belongs to a commit, and lists no pull request for a fork, so its external id names one. */
export function externalIdOf(pull: PullRequest): string {
  return `dgr-hook:1:${pull.number}`;
}

export function pullNumberOf(externalId: string | null | undefined): number | undefined {
  const number = /^dgr-hook:1:(\d+)$/.exec(externalId ?? "")?.[1];
  return number ? Number(number) : undefined;
}

export interface CheckRun {
  id: number;
  app: { slug?: string } | null;
  status: string;
  conclusion: string | null;
  started_at: string | null;
  output: { title: string | null; summary: string | null };
}

/** The App's newest check run for this commit of the pull request. */
export async function findAppCheck(github: GitHub, pull: PullRequest, appId?: number): Promise<CheckRun | undefined> {
  const runs = await github.paginate(github.rest.checks.listForRef, {
    ...pull.repository,
    ref: pull.head,
    check_name: CHECK_NAME,
    filter: "all",
    per_page: 100,
    ...(appId === undefined ? {} : { app_id: appId }),
  });
  return runs.filter((run) => run.external_id === externalIdOf(pull)).toSorted((a, b) => b.id - a.id)[0];
}
