/** Which findings people have dismissed, as a job's token sees it. */
import type { Finding } from "../finding/finding.ts";
import { findAppCheck } from "../github/app-check.ts";
import { type GitHub, isForbidden, type Repository, repeating, unlessForbidden } from "../github/client.ts";
import { authorisedCommands } from "../github/commands.ts";
import { keyOf } from "../github/identity.ts";
import { type MergeGroup, pullsOfGroup } from "../github/merge-queue.ts";
import { type History, readHistory } from "../github/post/history.ts";
import { listComments, type PullRequest } from "../github/pull-request.ts";
import { log } from "./log.ts";

export async function historyOf(github: GitHub, pull: PullRequest): Promise<History> {
  const { viewer } = await github.graphql<{ viewer: { login: string } }>("{ viewer { login } }");
  const comments = await listComments(github, pull);
  // GraphQL may name a bot without the suffix that REST gives it.
  const login = comments.find(({ author }) => author === `${viewer.login}[bot]`)?.author ?? viewer.login;
  const commands = await authorisedCommands(github, pull.repository, comments);
  const history = readHistory(comments, commands, login);
  const poster = history.otherPoster;
  // The App's record outlives the command. Any bot could write one, but only the App also owns the check.
  const check = poster ? await unlessForbidden(findAppCheck(github, pull)) : undefined;
  if (!check?.app || poster !== `${check.app.slug}[bot]`) return history;
  return { ...history, ignored: readHistory(comments, commands, poster).ignored };
}

/** The findings that were dismissed on none of the group's pull requests. */
export async function countedInGroup(
  github: GitHub,
  repository: Repository,
  group: MergeGroup,
  findings: readonly Finding[],
): Promise<readonly Finding[]> {
  if (findings.length === 0) return findings;
  let counted = findings;
  try {
    await repeating(async () => {
      for (const number of await pullsOfGroup(github, repository, group)) {
        const { data } = await github.rest.pulls.get({ ...repository, pull_number: number });
        const { ignored } = await historyOf(github, { repository, number, head: data.head.sha });
        for (const { rule, cause } of counted.filter((finding) => ignored.has(keyOf(finding)))) {
          log("info", `${rule} at ${cause.path}:${cause.line} was dismissed on #${number}`);
        }
        counted = counted.filter((finding) => !ignored.has(keyOf(finding)));
      }
    });
  } catch (error) {
    if (!isForbidden(error)) throw error;
    log("notice", "the token cannot read what was dismissed: give the job `pull-requests: read`");
  }
  return counted;
}
