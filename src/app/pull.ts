import { type GitHub, type Repository, unlessMissing } from "../github/client.ts";
import type { PullRequest } from "../github/pull-request.ts";

export interface OpenPull extends PullRequest {
  base: string;
  branch: string;
  repositoryId: number;
  /** Absent once a fork is deleted. */
  headRepositoryId?: number;
}

export function nameOf({ repository, number }: Omit<PullRequest, "head">): string {
  return `${repository.owner}/${repository.repo}#${number}`;
}

export async function openPull(github: GitHub, repository: Repository, number: number): Promise<OpenPull | undefined> {
  const response = await unlessMissing(github.rest.pulls.get({ ...repository, pull_number: number }));
  if (response?.data.state !== "open") return undefined;
  const { base, head } = response.data;
  return {
    repository,
    number,
    head: head.sha,
    base: base.sha,
    branch: head.ref,
    repositoryId: base.repo.id,
    headRepositoryId: head.repo?.id,
  };
}
