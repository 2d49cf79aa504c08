import { readdirSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { readChange } from "../../src/change/read-change.ts";
import { openRepository } from "../../src/change/repository.ts";
import { pathAsOtherUser, TestRepository, temporaryFolder } from "../support/repository.ts";

afterEach(() => vi.unstubAllEnvs());

/** Only `app/` is checked out, and only its newest blobs are there. */
function partialClone() {
  const others = Object.fromEntries([1, 2, 3, 4].map((number) => [`lib/part${number}.py`, `part = ${number}\n`]));
  const origin = TestRepository.create({ ...others, "lib/weights.bin": "large", "app/net.py": "width = 1\n" });
  origin.commit({ "app/net.py": "width = 2\n" });
  origin.git("config", "uploadpack.allowFilter", "true");
  const clone = new TestRepository(temporaryFolder());
  clone.git("clone", "--quiet", "--filter=blob:none", "--sparse", `file://${origin.root}`, ".");
  clone.git("sparse-checkout", "set", "app");
  clone.stage({ "app/net.py": "width = 3\n" });
  const fetches = (): number =>
    readdirSync(clone.path(".git/objects/pack")).filter((name) => /\.pack$/.test(name)).length;
  const read = async (base?: string) => readChange(await openRepository(clone.root), { base });
  return { clone, fetches, read };
}

test("a partial clone fetches its missing source in one batch, and a sparse checkout deletes nothing", async () => {
  const { fetches, read } = partialClone();
  const before = fetches();
  const { head, files, skipped } = await read();
  expect([files.map(({ path }) => path), skipped]).toEqual([["app/net.py"], undefined]);
  expect([await head.mentioning(["part = 4"]), head.has("lib/weights.bin")]).toEqual([["lib/part4.py"], false]);
  expect(await (await read("HEAD")).head.text("lib/part1.py")).toBe("part = 1\n");
  expect(fetches()).toBe(before + 1);
});

test("offline, what is there is checked, and the rest is skipped with git's reason", async () => {
  const { clone, read } = partialClone();
  clone.git("remote", "set-url", "origin", clone.path("gone"));
  const reason = expect.stringMatching(/partial clone.*could not fetch.*gone/);
  expect(await read()).toMatchObject({
    files: [{ path: "app/net.py", status: "modified" }],
    skipped: [{ check: "4 more files that may use the change", reason }],
  });
  const older = await read("HEAD~1");
  expect([older.files, older.skipped?.[0]]).toEqual([[], { check: "app/net.py", reason }]);
});

test("a checkout of another owner opens once the environment calls it safe", async () => {
  const { root } = TestRepository.create();
  const open = (variables: Record<string, string>) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    return openRepository(root);
  };
  const bare = { PATH: pathAsOtherUser(), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  await expect(open(bare)).rejects.toThrow("safe.directory");
  const safe = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: root };
  expect((await open(safe)).root).toBe(root);
});
