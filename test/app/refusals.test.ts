import { expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import { shown } from "../github/fixtures.ts";
import { deliveries } from "../github/loopback/app-process.ts";
import { FORK } from "../github/loopback/state.ts";
import { FAR_BUG, farFinding, findingIn, NET, NET_PATH, reportOf, uploadOf } from "../github/samples.ts";
import { startApp } from "./harness.ts";

test("a bad signature, and a forged or oversized report, change nothing", async () => {
  const { github, app, announce, report, until } = await startApp();
  await until(() => github.calls.some(({ operation }) => operation.startsWith("apps/list-repos")));
  const first = github.openPull({ [NET_PATH]: FAR_BUG });
  expect(await app.deliver(deliveries.pull("opened", first, "another-secret"))).toBe(400);

  const found = reportOf([farFinding()]);
  const uploads: [(pull: typeof first) => string, string][] = [
    [(pull) => uploadOf(pull, found, { head: first.head.sha }), "another repository or commit"],
    [(pull) => uploadOf(pull, found, { repository: "visitor/models" }), "another repository or commit"],
    [(pull) => uploadOf(pull, reportOf([farFinding(`\n${FAR_BUG}`)])), "does not match the files"],
    [(pull) => uploadOf(pull, found) + " ".repeat(6 << 20), "larger than 5 MB"],
    [() => "{", "not JSON"],
  ];
  for (const [upload, reason] of uploads) {
    const pull = github.openPull({ [NET_PATH]: FAR_BUG }, { fork: true });
    const check = await report(pull, upload(pull));
    expect(check).toMatchObject({ conclusion: "neutral", output: { summary: expect.stringContaining(reason) } });
  }

  // The delivery claims our workflow and repository, and the API says otherwise.
  const pull = github.openPull({ [NET_PATH]: FAR_BUG });
  for (const truth of [{ path: ".github/workflows/other.yml" }, { head_repository: FORK }, { event: "push" }]) {
    const run = github.finishRun(github.startRun(pull), uploadOf(pull, found));
    const delivery = deliveries.run(run);
    Object.assign(run, truth);
    await app.deliver(delivery);
  }
  await announce(pull);
  expect(github.checkOf(pull)?.status).toBe("in_progress");
  expect([github.comments, github.checkOf(first)]).toEqual([[], undefined]);
});

test("Apply needs a writer, the patch that was shown, and an unmoved head", async () => {
  const { github, app, report, answerTo, until } = await startApp();
  const pull = github.openPull({ [NET_PATH]: FAR_BUG.replaceAll("\n", "\r\n") });
  const shownCheck = await report(pull, reportOf([farFinding()]));
  const writes = github.writes.length;
  await app.deliver(deliveries.button(shownCheck, "visitor"));
  await app.deliver(deliveries.comment(github.say(pull, "visitor", "/dgr apply")));
  await until(() => github.calls.filter(({ operation }) => operation.includes("permission")).length >= 2);
  expect(await answerTo(github.say(pull, "maintainer", "/dgr apply 0123456789"))).toContain("no patch to apply");
  expect(github.writes.slice(writes)).toEqual(["issues/create-comment"]);

  // A second run of the same commit brings another patch, which nobody has seen.
  const swapped = reportOf([findingIn(FAR_BUG, "self.conv3 =", [["48 * 8", "other * 8"]])]);
  const oldButton = deliveries.button(shownCheck, "maintainer");
  github.finishRun(github.startRun(pull), uploadOf(pull, swapped));
  const head = pull.head.sha;
  const oldPatch = shownCheck.actions?.[0]?.identifier;
  expect(await answerTo(github.say(pull, "maintainer", "/dgr apply"))).toContain("changed after this was asked");
  await until(() => shown(github.threads(pull)[0]).includes("other * 8"));
  await app.deliver(oldButton);
  await until(() => github.comments.filter(({ body }) => body.includes("changed after")).length === 2);
  expect(pull.head.sha).toBe(head);
  expect(github.checkOf(pull)?.actions?.[0]?.identifier).not.toBe(oldPatch);

  // Someone pushes just before the commit is made.
  github.faultOf = (operation) => void (operation === "mutation" && github.push(pull, { "notes.txt": "x" }));
  expect(await answerTo(github.say(pull, "maintainer", "/dgr apply"))).toContain("changed after this was asked");
  expect(github.git.text(pull.head.sha, "notes.txt")).toBe("x");
  expect(github.git.text(pull.head.sha, NET_PATH)).not.toContain("other");

  // The commit is made, and its answer is lost.
  github.failOnce("mutation", "after");
  await report(pull, reportOf([farFinding()]));
  expect(await answerTo(github.say(pull, "maintainer", "/dgr apply", github.threads(pull)[0]))).toMatch(/^Applied in/);
  expect(github.git.text(pull.head.sha, NET_PATH)).toBe(FAR_BUG.replace("48 * 8", "96 * 8").replaceAll("\n", "\r\n"));
});

test("Apply refuses forks, links and .github", async () => {
  const { github, report, answerTo } = await startApp();
  const at = (path: string, text = FAR_BUG, from = "48 * 8"): Finding => ({
    ...farFinding(),
    fix: findingIn(text, from, [[from, "x"]], path).fix,
  });
  const files = { [NET_PATH]: FAR_BUG, ".github/net.py": NET, "link.py": { mode: "120000", content: NET_PATH } };
  const cases: [boolean, Finding, string][] = [
    [true, farFinding(), "in a fork"],
    [false, at(".github/net.py"), ".github/"],
    [false, at("link.py", NET_PATH, NET_PATH), "no patch to apply"],
    [false, at("link.py"), "no patch to apply"],
  ];
  for (const [fork, finding, reason] of cases) {
    const pull = github.openPull(files, { fork });
    expect((await report(pull, reportOf([finding]))).actions).toEqual([]);
    expect(await answerTo(github.say(pull, "maintainer", "/dgr apply"))).toContain(reason);
  }
  expect(github.writes).not.toContain("mutation");
});
