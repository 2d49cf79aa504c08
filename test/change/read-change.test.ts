import { readFileSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type ChangeRequest, readChange } from "../../src/change/read-change.ts";
import { openRepository } from "../../src/change/repository.ts";
import { LIMITS } from "../../src/support/limits.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const LONG = Array.from({ length: 20 }, (_, index) => `line_${index} = ${index}\n`).join("");

async function read({ root }: TestRepository, request?: ChangeRequest) {
  const change = await readChange(await openRepository(root), request);
  return { ...change, summary: change.files.map(({ status, path }) => `${status} ${path}`) };
}

describe("the staged change", () => {
  test("holds what is staged of a partly staged file, and of the files that it imports", async () => {
    const repository = TestRepository.create({ "a.py": "a = 1\n", "b.py": "b = 1\n" }, { "a.py": "a = 2\n" });
    const { files, base, head } = await read(repository.write({ "a.py": "a = 3\n", "b.py": "b = 3\n", "c.py": "" }));
    const hunks = [{ baseStart: 1, baseCount: 1, headStart: 1, headCount: 1 }];
    expect(files).toEqual([{ path: "a.py", basePath: "a.py", status: "modified", hunks }]);
    expect(head.paths).toEqual(["a.py", "b.py"]);
    expect([await base.text("a.py"), await head.text("a.py"), await head.text("b.py")]).toEqual([
      "a = 1\n",
      "a = 2\n",
      "b = 1\n",
    ]);
  });

  test("follows a rename, and lists additions and deletions, whatever their names", async () => {
    const moved = { "old.py": null, "my é/-new\t.py": LONG.replace("= 7", "= 8"), "gone.py": null, "z.py": "fresh\n" };
    const { files, summary } = await read(TestRepository.create({ "old.py": LONG, "gone.py": "x\n" }, moved));
    expect(summary).toEqual(["deleted gone.py", "modified my é/-new\t.py", "added z.py"]);
    expect(files[1]).toMatchObject({ basePath: "old.py", hunks: [{ headStart: 8, headCount: 1 }] });
  });

  test("is everything before the first commit", async () => {
    const { summary, everything } = await read(TestRepository.create(undefined, { "a.py": "a = 1\n" }));
    expect({ summary, everything }).toEqual({ summary: ["added a.py"], everything: false });
  });

  test("is empty when only line endings changed", async () => {
    expect((await read(TestRepository.create({ "a.py": "a\nb\n" }, { "a.py": "a\r\nb\r\n" }))).files).toEqual([]);
  });

  test("names an unresolved conflict, and is the merge once that is resolved", async () => {
    const repository = TestRepository.create({ "a.py": "a = 1\n" });
    repository.git("switch", "--create", "other");
    repository.commit({ "a.py": "a = 2\n", "b.py": "b = 1\n" });
    repository.git("switch", "main");
    repository.commit({ "a.py": "a = 3\n" });
    expect(() => repository.git("merge", "other")).toThrow();
    await expect(read(repository)).rejects.toThrow("a.py has an unresolved merge conflict");
    expect((await read(repository.stage({ "a.py": "a = 4\n" }))).summary).toEqual(["modified a.py", "added b.py"]);
    expect((await read(repository, { base: "other" })).summary).toEqual(["modified a.py"]);
  });
});

describe("a change since a ref", () => {
  function branched(): TestRepository {
    const repository = TestRepository.create({ "a.py": "a = 1\n", "same.py": "s = 1\n", ".gitignore": "ignored.py\n" });
    repository.git("branch", "feature");
    repository.commit({ "later.py": "on main\n" });
    repository.git("switch", "feature");
    repository.commit({ "b.py": "b = 1\n" });
    return repository.write({
      "a.py": "a = 2\n",
      "new.py": "n\n",
      "ignored.py": "i\n",
      "env/site-packages/x.py": "x\n",
    });
  }

  test("runs from the merge base to the work tree, and leaves the index as it was", async () => {
    const repository = branched();
    utimesSync(repository.path("same.py"), 1, 1);
    const index = readFileSync(repository.path(".git/index"));
    expect((await read(repository, { base: "main" })).summary).toEqual(["modified a.py", "added b.py", "added new.py"]);
    expect(readFileSync(repository.path(".git/index"))).toEqual(index);
  });

  test("can end at a commit", async () => {
    expect((await read(branched(), { base: "main", head: "feature" })).summary).toEqual(["added b.py"]);
  });

  test("says that a shallow clone is why there is no merge base", async () => {
    const clone = new TestRepository(temporaryFolder());
    clone.git("clone", "--depth=1", "--no-single-branch", `file://${branched().root}`, ".");
    await expect(read(clone, { base: "origin/main" })).rejects.toThrow(/share no history; this clone is shallow/);
    expect((await read(clone.stage({ "a.py": "a = 5\n" }))).summary).toEqual(["modified a.py"]);
  });
});

test("paths narrow the staged change, else their unstaged edits, else are checked whole", async () => {
  const base = { "m/a.py": "1\n", "m2/b.py": "1\n", "c.py": "1\n", "d.py": "1\n" };
  const repository = TestRepository.create(base, { "m/a.py": "2\n", "m2/b.py": "2\n" }).write({ "c.py": "2\n" });
  expect((await read(repository, { paths: ["m"] })).summary).toEqual(["modified m/a.py"]);
  expect((await read(repository, { paths: ["c.py"] })).summary).toEqual(["modified c.py"]);
  expect(await read(repository, { paths: ["d.py"] })).toMatchObject({ summary: ["added d.py"], everything: true });
  await expect(read(repository, { paths: ["e.py"] })).rejects.toThrow("no file to check at e.py");
});

describe.each([
  ["the index", {}],
  ["the work tree", { all: true }],
  ["a commit", { all: true, head: "HEAD" }],
])("the tree of %s", (_, request) => {
  test("finds mentions in any encoding", async () => {
    const latin = Buffer.from("# coding: latin-1\nclass Réseau: ...\n", "latin1");
    const { head } = await read(
      TestRepository.create({ "a.py": "import net\n", "b/c.py": latin, "d.txt": "net" }),
      request,
    );
    expect(await head.mentioning(["import net", "absent"])).toEqual(["a.py"]);
    expect(await head.mentioning(["Réseau"])).toEqual(["b/c.py"]);
    expect(await head.mentioning(["é"])).toEqual(["b/c.py"]);
    expect(await head.mentioning(["absent"])).toEqual([]);
  });

  test("follows links inside the repository, and no others", async () => {
    const outside = TestRepository.create({ "private.py": "p\n" });
    const repository = TestRepository.create({ "lib/a.py": "a = 1\n" });
    const links = {
      "b.py": "lib/a.py",
      alias: "lib",
      "lib/up": "..",
      loop: "loop",
      "out.py": outside.path("private.py"),
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, repository.path(name));
    repository.commit();
    const { head } = await read(repository, request);
    expect(await head.mentioning([" = 1"])).toEqual(["lib/a.py", "b.py", "alias/a.py"]);
    expect(head.paths).toHaveLength(3);
  });

  test("holds a submodule's files, and no content for an LFS pointer", async () => {
    const library = TestRepository.create({ "layers.py": "width = 1\n" });
    const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    const repository = TestRepository.create({ "weights.pt": pointer });
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor");
    repository.commit();
    const { head, files } = await read(repository, request);
    expect([await head.text("vendor/layers.py"), await head.bytes("weights.pt")]).toEqual(["width = 1\n", undefined]);
    expect(files.map(({ path }) => path)).not.toContain("vendor/layers.py");
  });
});

test("many files and a large one come through one reader, each with its own bytes", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 500 }, (_, index) => [`data/${index}`, `${index}\n`.repeat(index)]),
  );
  files["data/250"] = "large\n".repeat(200_000);
  const { head } = await read(TestRepository.create(files));
  const contents = await Promise.all(head.paths.map(async (path) => [path, String(await head.bytes(path))]));
  expect(Object.fromEntries(contents)).toEqual(files);
  expect(head.size("data/250")).toBe(1_200_000);
});

test("a file past the limit has a size, and is never read", async () => {
  const repository = TestRepository.create({}).write({ "huge.bin": "" });
  truncateSync(repository.path("huge.bin"), LIMITS.fileBytes + 1);
  const { head } = await read(repository, { all: true });
  expect([head.size("huge.bin"), await head.bytes("huge.bin")]).toEqual([LIMITS.fileBytes + 1, undefined]);
});
