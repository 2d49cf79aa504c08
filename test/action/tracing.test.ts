/** The Action with real models, real torch and real bubblewrap. */
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { shown, startGitHub } from "../github/fixtures.ts";
import { Job } from "../github/loopback/job.ts";
import { NEAR_BUG, NET, NET_PATH } from "../github/samples.ts";
import { testPython } from "../support/python.ts";
import { plantBait } from "./bait.ts";

test("widening a layer posts one review, whose suggestion makes the model run", async () => {
  const github = await startGitHub();
  const pull = github.openPull({ [NET_PATH]: NEAR_BUG });
  const { status, log } = await Job.forPull(github, pull).step();
  expect(status, log).toBe(1);
  const [comment, ...others] = github.threads(pull);
  expect([github.reviews.length, comment?.start_line, others]).toEqual([1, 10, []]);
  await expect(shown(comment)).toMatchFileSnapshot("suggestion.snap.md");

  const mended = github.git.text(github.commitSuggestion(pull, comment), NET_PATH);
  expect(mended).toContain("nn.Conv2d(32, 128");
  await execa(testPython, ["-c", mended]);
});

test("traced code finds no token, credential file or server, and shards share the models", async () => {
  const github = await startGitHub({ "README.md": "" });
  const pull = github.openPull({ "README.md": "Models" });
  const bait = await plantBait(new Job(github, "push", {}).home);
  const guarded = NET.replace("import torch", "import torch\nfrom bait import reached").replace(
    "        return self.head",
    "        assert reached() == [], reached()\n        return self.head",
  );
  github.push(pull, { "bait.py": bait.probe, "a.py": guarded, "b.py": guarded.replaceAll("SmallNet", "OtherNet") });
  const job = Job.forPull(github, pull);
  const passed = [];
  for (const shard of ["1/2", "2/2"]) {
    const { status, log, outputs } = await job.step({ shard }, bait.variables);
    expect(status, log).toBe(0);
    passed.push(Number(outputs["models-passed"]));
  }
  expect(passed).toEqual([1, 1]);
  expect([bait.connections(), github.writes]).toEqual([0, []]);
});

test("without confinement, models run only in a job that holds no credential", async () => {
  const github = await startGitHub();
  const job = Job.forPull(github, github.openPull({ [NET_PATH]: NET.replace("0.1", "0.2") }));
  // As bubblewrap behaves where user namespaces are switched off.
  const folder = join(job.folder, "bin");
  mkdirSync(folder);
  writeFileSync(join(folder, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n", { mode: 0o755 });
  const variables = { PATH: [folder, process.env.PATH].join(delimiter) };

  const refused = await job.step({}, variables);
  expect([refused.status, refused.outputs["models-passed"]]).toEqual([2, "0"]);
  expect(refused.log).toMatch(/::error::.*No permissions.*`INPUT_TOKEN`.*split the job in two/);

  job.git("config", "http.https://github.example/.extraheader", "AUTHORIZATION: basic dummy");
  expect((await job.step({ token: "" }, variables)).log).toContain("could read the token in the checkout");
  job.git("config", "--remove-section", "http.https://github.example/");

  const allowed = await job.step({ token: "", mode: "check" }, variables);
  expect([allowed.status, allowed.outputs["models-passed"]], allowed.log).toEqual([0, "1"]);
  expect(allowed.log).toMatch(/::warning::.*unconfined/);
});
