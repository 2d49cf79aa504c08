/** Runs queries against GitHub's published schema, which refuses unknown fields and malformed inputs. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { buildClientSchema, type GraphQLSchema, graphqlSync } from "graphql";
import { packageRoot } from "../../../src/support/locations.ts";
import { FORK, REPOSITORY, type State, type User } from "./state.ts";

interface CommitInput {
  branch: { repositoryNameWithOwner: string; branchName: string };
  expectedHeadOid: string;
  message: { headline: string; body: string };
  fileChanges: { additions: { path: string; contents: string }[] };
}

let schema: GraphQLSchema | undefined;

function loadSchema(): GraphQLSchema {
  const folders = createRequire(join(packageRoot, "package.json")).resolve.paths("graphql") ?? [];
  return buildClientSchema(
    JSON.parse(readFileSync(join(folders[0] ?? "", "@octokit/graphql-schema/schema.json"), "utf8")),
  );
}

function commitOnBranch(state: State, { branch, expectedHeadOid, message, fileChanges }: CommitInput) {
  const pull = state.pulls.find(({ head }) => head.ref === branch.branchName && head.repo !== FORK);
  if (!pull || branch.repositoryNameWithOwner !== REPOSITORY.full_name) throw new Error("Could not resolve to a Ref");
  if (pull.head.sha !== expectedHeadOid) throw new Error(`Expected branch to point to "${expectedHeadOid}"`);
  const files = fileChanges.additions.map(({ path, contents }) => [path, Buffer.from(contents, "base64")]);
  const oid = state.push(pull, Object.fromEntries(files), { message: `${message.headline}\n\n${message.body}` });
  return { commit: { oid } };
}

function repositoryOf({ queue, pulls, showsQueue }: State) {
  const entries = queue.map(({ pull, sha }) => ({ pullRequest: pull, headCommit: { oid: sha } }));
  const merged = pulls.flatMap(({ number, merge_commit_sha: oid }) => (oid ? { number, mergeCommit: { oid } } : []));
  return {
    mergeQueue({ branch }: { branch: string }) {
      if (!showsQueue) throw new Error("Resource not accessible by integration");
      return branch === "main" ? { entries: { nodes: entries } } : null;
    },
    pullRequests: { nodes: merged },
  };
}

export function runQuery(state: State, user: User, body: { query: string; variables?: Record<string, unknown> }) {
  schema ??= loadSchema();
  const rootValue = {
    viewer: user,
    repository: repositoryOf(state),
    createCommitOnBranch: ({ input }: { input: CommitInput }) => commitOnBranch(state, input),
  };
  return graphqlSync({ schema, rootValue, source: body.query, variableValues: body.variables });
}
