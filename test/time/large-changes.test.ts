import { readdirSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { OUT_OF_TIME } from "../../src/finding/report.ts";
import { parsePlain } from "../../src/python/plain-tree.ts";
import { Deadline, OutOfTime } from "../../src/support/deadline.ts";
import { cutOffBy } from "../../src/support/turns.ts";
import { Residents } from "../daemon/residents.ts";
import { check, dgrHook, launcher } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { gitEnvironment, TestRepository, temporaryFolder } from "../support/repository.ts";
import { LARGE_CHANGES } from "./large-changes.ts";

test.each([
  ["a new list", 50_000],
  ["many files", 3000],
] as const)("beside %s (%d), the line that broke the model is the error", async (name, count) => {
  const { root } = TestRepository.create(...LARGE_CHANGES[name](count));
  const { status, report } = await check(root, ["--hook", "--time-budget", "600"]);
  const errors = report.findings.filter(({ severity }) => severity === "error");
  expect([status, errors]).toMatchObject([1, [{ rule: "shape-mismatch", cause: { path: "net.py", line: 8 } }]]);
  expect(errors[0]?.fix?.edits).toMatchObject([{ after: ["        self.second = nn.Linear(32, 2)"] }]);
});

test("a deadline or a signal ends the reading of a huge file, and leaves no process, snapshot or verdict", async () => {
  const { root } = TestRepository.create(...LARGE_CHANGES["one long function"](200_000));
  const args = ["--hook", "--python", testPython, "--time-budget"];
  const cut = await dgrHook(root, [...args, "1.5"], { DGR_DAEMON: "0" });
  expect(cut).toMatchObject({ status: 0, stdout: expect.stringContaining(OUT_OF_TIME) });
  expect(cut.stdout).toContain("not checked");
  expect(cut.stdout).not.toContain("no findings");

  for (const [signal, status] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    const [residents, temporary] = [new Residents(), temporaryFolder()];
    const env = { ...gitEnvironment, ...residents.env, TMPDIR: temporary };
    const command = execa(process.execPath, [launcher, ...args, "600"], {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
    });
    // The runner is started just before the file is parsed.
    await residents.become(1);
    command.kill(signal);
    expect(await command).toMatchObject({ exitCode: status, stdout: "" });
    expect([residents.processes(), readdirSync(temporary)]).toEqual([[], []]);
  }
});

test("a parse lets timers in, stops at its own caller's deadline, and spoils no other", async () => {
  const text = "x = f(1, 2) + 3\n".repeat(20_000);
  await parsePlain("a.py", "");
  const deadline = new Deadline();
  const cut = cutOffBy(deadline, () => parsePlain("a.py", text));
  const [same, other] = [parsePlain("a.py", text), parsePlain("b.py", "y = 1\n")];
  setTimeout(() => deadline.bringForward(0), 30);
  await expect(cut).rejects.toThrow(OutOfTime);
  expect([(await same)?.children.length, (await other)?.children.length]).toEqual([20_000, 1]);
});
