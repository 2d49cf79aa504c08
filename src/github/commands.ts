import type { GitHub, Repository } from "./client.ts";
import { type Comment, canWrite } from "./pull-request.ts";

const COMMAND = /^\s*\/dgr[ \t]+(apply|recheck|ignore)(?:[ \t]+`?([0-9a-f]{10})`?)?(?!\S)/;

export interface Command {
  name: "apply" | "recheck" | "ignore";
  /** The finding that it names by key. A reply is about its thread's finding instead. */
  key?: string;
  comment: Comment;
}

export function isCommand(body: string): boolean {
  return COMMAND.test(body);
}

/** The commands of people who may push. Anyone else's are ordinary comments. */
export async function authorisedCommands(
  github: GitHub,
  repository: Repository,
  comments: readonly Comment[],
): Promise<Command[]> {
  const writers = new Map<string, boolean>();
  const commands: Command[] = [];
  for (const comment of comments) {
    const [, name, key] = COMMAND.exec(comment.body) ?? [];
    if (!name || comment.byBot || !comment.author) continue;
    if (!writers.has(comment.author)) writers.set(comment.author, await canWrite(github, repository, comment.author));
    if (writers.get(comment.author)) commands.push({ name: name as Command["name"], key, comment });
  }
  return commands;
}
