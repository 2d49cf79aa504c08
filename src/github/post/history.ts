/** What a pull request's comments say that we have already posted. */
import type { Command } from "../commands.ts";
import { type FindingRecord, type Ledger, readMarker } from "../markers.ts";
import type { Comment } from "../pull-request.ts";

export interface Earlier {
  record: FindingRecord;
  /** Absent if the finding stood only in the summary, or if someone deleted its comment. */
  comment?: Comment;
  commented: boolean;
}

export interface History {
  /** The bot whose history this is, if it is not ours. */
  otherPoster?: string;
  summary?: { comment: Comment; ledger: Ledger };
  findings: Earlier[];
  /** Keys of the dismissed findings. */
  ignored: Set<string>;
}

/** The key of the finding that a command names, or in whose thread it stands. */
export function keyNamedBy(command: Command, findings: readonly Earlier[]): string | undefined {
  const { replyTo } = command.comment;
  return command.key ?? findings.find(({ comment }) => replyTo && comment?.id === replyTo)?.record.key;
}

/** The bot that posted first keeps the pull request, so that the App and the Action never both post. */
function otherPosterOf(comments: readonly Comment[], login: string): string | undefined {
  const first = comments
    .filter(({ byBot, author }) => byBot || author === login)
    .filter(({ body }) => readMarker("finding", body) ?? readMarker("summary", body))
    .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))[0];
  return first?.author === login ? undefined : first?.author;
}

/** Anyone can copy a marker, so only the poster's comments count, and only our own can record a dismissal. */
export function readHistory(comments: readonly Comment[], commands: readonly Command[], login: string): History {
  const otherPoster = otherPosterOf(comments, login);
  let summary: History["summary"];
  const findings: Earlier[] = [];
  for (const comment of comments.filter(({ author }) => author === (otherPoster ?? login))) {
    const record = comment.kind === "review" && readMarker("finding", comment.body);
    if (record) findings.push({ record, comment, commented: true });
    const ledger = comment.kind === "issue" && readMarker("summary", comment.body);
    if (ledger) summary ??= { comment, ledger };
  }
  const withComment = new Set(findings.map(({ record }) => record.key));
  for (const { commented, ...record } of summary?.ledger.findings ?? []) {
    if (!commented || !withComment.has(record.key)) findings.push({ record, commented });
  }
  const recorded = [
    ...(summary?.ledger.ignored ?? []),
    ...findings.filter(({ record }) => record.state === "ignored").map(({ record }) => record.key),
  ];
  const asked = commands.flatMap((command) => (command.name === "ignore" && keyNamedBy(command, findings)) || []);
  return { otherPoster, summary, findings, ignored: new Set([...(otherPoster ? [] : recorded), ...asked]) };
}
