import { expect, onTestFinished } from "vitest";
import { withoutMarker } from "../../src/github/markers.ts";
import type { Contents } from "./loopback/git.ts";
import { LoopbackGitHub } from "./loopback/server.ts";
import type { Comment } from "./loopback/state.ts";
import { NET, NET_PATH } from "./samples.ts";

export function shown(comment: Comment | undefined): string {
  return withoutMarker(comment?.body ?? "");
}

/** Fails the test if any request was one that GitHub's descriptions do not allow. */
export async function startGitHub(files: Contents = { [NET_PATH]: NET }): Promise<LoopbackGitHub> {
  const github = await LoopbackGitHub.start(files);
  onTestFinished(() => {
    github.stop();
    expect(github.violations).toEqual([]);
  });
  return github;
}
