import { expect, onTestFinished, vi } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { startGitHub } from "../github/fixtures.ts";
import { AppProcess, deliveries } from "../github/loopback/app-process.ts";
import type { Contents } from "../github/loopback/git.ts";
import type { Comment, Pull } from "../github/loopback/state.ts";
import { NET, NET_PATH, uploadOf } from "../github/samples.ts";

export const WITH_WORKFLOW = { [NET_PATH]: NET, ".github/workflows/dgr-hook.yml": "on: pull_request\n" };

/** The real App against a loopback GitHub. Each step returns once the App has visibly finished with it. */
export async function startApp(files: Contents = WITH_WORKFLOW, variables: NodeJS.ProcessEnv = {}) {
  const github = await startGitHub(files);
  const app = await AppProcess.start(github, variables);
  onTestFinished(() => app.kill());

  const until = <T>(found: () => T): Promise<NonNullable<T>> =>
    vi.waitFor(
      () => {
        expect(found(), app.log + github.violations).toBeTruthy();
        return found() as NonNullable<T>;
      },
      { timeout: 30_000, interval: 20 },
    );

  /** Announces the head, and waits for the static review. */
  async function announce(pull: Pull, action = "opened") {
    expect(await app.deliver(deliveries.pull(action, pull))).toBe(200);
    await until(() => github.checkOf(pull)?.output.title);
  }

  /** A run uploads this file, or this report of the head. Returns the finished check. */
  async function report(pull: Pull, upload: Report | string) {
    const run = github.finishRun(github.startRun(pull), typeof upload === "string" ? upload : uploadOf(pull, upload));
    await app.deliver(deliveries.run(run));
    const check = await until(() => (github.checkOf(pull)?.status === "completed" ? github.checkOf(pull) : undefined));
    // As if someone had then taken a minute to read it.
    for (const summary of github.summaries(pull)) summary.updated_at = new Date(Date.now() - 60_000).toISOString();
    return check;
  }

  /** Returns the App's answer to a comment. */
  async function answerTo(comment: Comment): Promise<string> {
    await app.deliver(deliveries.comment(comment));
    const isAnswer = ({ id, body }: Comment) => id > comment.id && body.startsWith("<!-- dgr-hook:1:answer");
    return (await until(() => github.comments.find(isAnswer))).body.split("\n")[1] ?? "";
  }

  return { github, app, until, announce, report, answerTo };
}
