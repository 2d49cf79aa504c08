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

  async function until<T>(found: () => T): Promise<NonNullable<T>> {
    await vi.waitFor(() => expect(found(), app.log + github.violations).toBeTruthy(), {
      timeout: 60_000,
      interval: 20,
    });
    await app.idle();
    // As if someone then took a minute to read the review.
    for (const summary of github.pulls.flatMap((pull) => github.summaries(pull))) {
      summary.updated_at = new Date(Date.now() - 60_000).toISOString();
    }
    return found() as NonNullable<T>;
  }

  /** Announces the head, and waits for the static review. */
  async function announce(pull: Pull, action = "opened") {
    expect(await app.deliver(deliveries.pull(action, pull))).toBe(200);
    await until(() => github.checkOf(pull)?.output.title);
  }

  /** A run uploads this file, or this report of the head. Returns the finished check. */
  async function report(pull: Pull, upload: Report | string) {
    const run = github.finishRun(github.startRun(pull), typeof upload === "string" ? upload : uploadOf(pull, upload));
    await app.deliver(deliveries.run(run));
    return until(() => (github.checkOf(pull)?.status === "completed" ? github.checkOf(pull) : undefined));
  }

  /** Returns the App's answer to a comment. */
  async function answerTo(comment: Comment): Promise<string> {
    await app.deliver(deliveries.comment(comment));
    const isAnswer = ({ id, body }: Comment) => id > comment.id && body.startsWith("<!-- dgr-hook:1:answer");
    return (await until(() => github.comments.find(isAnswer))).body.split("\n")[1] ?? "";
  }

  return { github, app, until, announce, report, answerTo };
}
