/** Commits a patch that was shown. */
import type { Edit, Finding } from "../finding/finding.ts";
import type { GitHub } from "../github/client.ts";
import { showableEdits } from "../github/patches.ts";
import { isCurrent } from "../github/pull-request.ts";
import type { RemoteTree } from "../github/remote-tree.ts";
import { code } from "../github/render/markdown.ts";
import { applyEdits } from "../source/edits.ts";
import { splitLines } from "../source/hunks.ts";
import { hasSameCode, sourceText } from "../source/source-text.ts";
import { UserError } from "../support/errors.ts";
import type { OpenPull } from "./pull.ts";

const COMMIT = `mutation ($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}`;

export const HEAD_MOVED = "the branch or its patches changed after this was asked. Read the review and ask again";

function refusalOfPath(head: RemoteTree, path: string): string | undefined {
  const mode = head.entryOf(path)?.mode;
  if (/^\.github\//i.test(path)) return "nothing under `.github/` is committed by the App";
  if (mode === undefined) return `${code(path)} is a symbolic link, or no file of this branch`;
  // The API that makes the commit has no way to state a file's mode.
  return mode === "100644" ? undefined : `${code(path)} is executable, and might not stay so`;
}

/** Why Apply will not commit this finding's patch, in Markdown. */
export function refusalOf(pull: OpenPull, head: RemoteTree, finding: Finding): string | undefined {
  if (pull.headRepositoryId !== pull.repositoryId) return "the branch is in a fork, where the App cannot commit";
  const edits = showableEdits(finding);
  if (!edits) return "there is no patch to apply";
  return edits.map(({ path }) => refusalOfPath(head, path)).find(Boolean);
}

/** The file with the edits made, provided that it then reads exactly as the patch said it would. */
async function patched(head: RemoteTree, path: string, edits: readonly Edit[]): Promise<Buffer> {
  const bytes = (await head.bytes(path)) ?? Buffer.alloc(0);
  const expected = splitLines(sourceText(path, bytes) ?? "");
  const fits = edits
    .toSorted((a, b) => b.line - a.line)
    .every(
      ({ line, before, after }) => expected.splice(line - 1, before.length, ...after).join("\n") === before.join("\n"),
    );
  const result = applyEdits(bytes, edits);
  if (fits && hasSameCode(sourceText(path, result) ?? "", expected.join("\n"))) return result;
  throw new UserError(`${code(path)} cannot hold the patch as it was shown`);
}

function trailerOf(request: string): string {
  return `Dgr-Request: ${request}`;
}

/** Whether the head is this request's own commit, made before its answer could be posted. */
export async function wasCommitted(github: GitHub, pull: OpenPull, request: string): Promise<boolean> {
  const { data } = await github.rest.git.getCommit({ ...pull.repository, commit_sha: pull.head });
  return data.message.split("\n").includes(trailerOf(request));
}

/** Returns the new commit. A `UserError` holds, in Markdown, why there is none. */
export async function commitEdits(
  github: GitHub,
  pull: OpenPull,
  head: RemoteTree,
  edits: readonly Edit[],
  request: { id: string; author: string },
): Promise<string> {
  const additions = [];
  for (const path of new Set(edits.map((edit) => edit.path))) {
    const own = edits.filter((edit) => edit.path === path);
    additions.push({ path, contents: (await patched(head, path, own)).toString("base64") });
  }
  const input = {
    branch: { repositoryNameWithOwner: `${pull.repository.owner}/${pull.repository.repo}`, branchName: pull.branch },
    expectedHeadOid: pull.head,
    message: {
      headline: "Apply dgr-hook's verified patch",
      body: `Requested-by: ${request.author}\n${trailerOf(request.id)}`,
    },
    fileChanges: { additions },
  };
  try {
    const result = await github.graphql<{ createCommitOnBranch: { commit: { oid: string } } }>(COMMIT, { input });
    return result.createCommitOnBranch.commit.oid;
  } catch (error) {
    const [refusal] = (error as { errors?: { type?: string; message: string }[] }).errors ?? [];
    if (!refusal || refusal.type === "RATE_LIMITED") throw error;
    throw new UserError(
      (await isCurrent(github, pull)) ? `GitHub refused the commit: ${code(refusal.message)}` : HEAD_MOVED,
    );
  }
}
