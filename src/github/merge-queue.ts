/** Which pull requests a merge group holds. Only GitHub is asked: their authors write the commits' messages. */
import { type GitHub, isRefusal, type Repository } from "./client.ts";

export interface MergeGroup {
  base_sha: string;
  head_sha: string;
  base_ref: string;
  head_ref: string;
}

// A pull request leaves the queue when it is merged, which may be while the group behind it is still checked.
const QUEUE = `query ($owner: String!, $repo: String!, $branch: String!) {
  repository(owner: $owner, name: $repo) {
    mergeQueue(branch: $branch) { entries(first: 100) { nodes { headCommit { oid } pullRequest { number } } } }
    pullRequests(first: 100, states: MERGED, baseRefName: $branch, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { number mergeCommit { oid } }
    }
  }
}`;

type Commit = { oid: string } | null;
type Nodes<T> = { nodes: (T | null)[] };
interface Queue {
  mergeQueue: { entries: Nodes<{ headCommit: Commit; pullRequest: { number: number } | null }> } | null;
  pullRequests: Nodes<{ number: number; mergeCommit: Commit }>;
}

async function pullsBetween(github: GitHub, repository: Repository, group: MergeGroup): Promise<number[]> {
  const branch = group.base_ref.replace(/^refs\/heads\//, "");
  const { repository: queue } = await github.graphql<{ repository: Queue }>(QUEUE, { ...repository, branch });
  const pullAt = new Map([
    ...queue.pullRequests.nodes.map((pull) => [pull?.mergeCommit?.oid, pull?.number] as const),
    ...(queue.mergeQueue?.entries.nodes ?? []).map(
      (each) => [each?.headCommit?.oid, each?.pullRequest?.number] as const,
    ),
  ]);
  const parameters = { ...repository, basehead: `${group.base_sha}...${group.head_sha}`, per_page: 100 };
  const commits = await github.paginate(github.rest.repos.compareCommitsWithBasehead, parameters, ({ data }) =>
    (data as unknown as { commits: { sha: string }[] }).commits.map(({ sha }) => sha),
  );
  return commits.flatMap((sha) => pullAt.get(sha) ?? []);
}

/** The group's branch is named after its last pull request, which is known even if GitHub will not list the others. */
export async function pullsOfGroup(github: GitHub, repository: Repository, group: MergeGroup): Promise<number[]> {
  const [, last] = /\/pr-(\d+)-[0-9a-f]+$/.exec(group.head_ref) ?? [];
  const listed = await pullsBetween(github, repository, group).catch((error) => {
    if (!isRefusal(error)) throw error;
    return [];
  });
  return [...new Set([...listed, ...(last ? [Number(last)] : [])])];
}
