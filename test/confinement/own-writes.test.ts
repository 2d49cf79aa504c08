import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { check, launcher, run } from "../support/command.ts";
import { edited, net } from "../support/models.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const NET = net("self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, classes)", "return self.b(self.a(x))", {
  parameters: "classes=4",
});

test("a script reads back what it wrote, and not the file that it replaced", async () => {
  const outside = new TestRepository(temporaryFolder()).write({ "meta.json": "2" });
  const script = (write: string, read: string): string => `import ctypes, json, os, torch
from net import Net

labels = ["cat", "dog"]
${write}
model = Net(${read})
(model(torch.randn(3, 8)) @ torch.ones(len(labels))).sum().backward()
`;
  const inJson = (path: string) => script(`json.dump(len(labels), open("${path}", "w"))`, `json.load(open("${path}"))`);
  const natively = (path: string) =>
    script(
      `libc = ctypes.CDLL(None, use_errno=True)
if libc.write(libc.open(b"${path}", os.O_WRONLY), b"%d" % len(labels), 1) < 0: raise RuntimeError(os.strerror(13))`,
      `int(open("${path}").read())`,
    );
  const scripts = {
    "in_repository.py": inJson("meta.json"),
    "outside.py": inJson(outside.path("meta.json")),
    "native.py": natively("meta.json"),
    "native_outside.py": natively(outside.path("meta.json")),
  };
  const added = Object.entries(scripts).map(([path, text]) => [path, edited(text, ['"dog"', '"dog", "owl"'])]);
  const repository = TestRepository.create({ ...scripts, "net.py": NET, "meta.json": "2" }, Object.fromEntries(added));
  const { report } = await check(repository.root);
  expect(report.findings.filter(({ severity }) => severity !== "note")).toEqual([]);
  const ranBy = report.models.flatMap(({ harnesses = [] }) => harnesses.map((text) => /\w+\.py/.exec(text)?.[0]));
  expect(ranBy.sort()).toEqual(["in_repository.py", "native.py", "outside.py"]);
  expect([repository.read("meta.json"), outside.read("meta.json")]).toEqual(["2", "2"]);
});

test("a file outside the repository gives one verdict, whatever it held at an earlier check", async () => {
  const folder = temporaryFolder();
  const write = (width: number) =>
    execFileSync(testPython, ["-c", `import h5py; h5py.File("${folder}/w.h5", "w")["w"] = [0] * ${width}`]);
  const reading = (width: string): string => `import h5py\n${edited(NET, ["(8, 16)", `(${width}, 16)`])}`;
  const base = {
    "read.py": reading(`len(h5py.File("${folder}/w.h5")["w"])`),
    "measured.py": reading(`__import__("os").path.getsize("${folder}/w.h5") % 97 + 1`),
  };
  const tanh = Object.entries(base).map(([path, text]) => [path, edited(text, ["self.a(x)", "self.a(x).tanh()"])]);
  const { root } = TestRepository.create(base, Object.fromEntries(tanh));
  for (const width of [8, 9]) {
    write(width);
    const { status, report } = await check(root);
    expect([status, ...report.models.map((model) => model.status)]).toEqual([0, "passed", "passed"]);
  }
});

test("a full disk stops no commit, and costs a check only if there is no other", async () => {
  const filler = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`data/${index}.txt`, "x"]));
  const repository = TestRepository.create({ ...filler, "net.py": NET }, { "README.md": "Words." });
  const full = temporaryFolder();
  const hook = (env: NodeJS.ProcessEnv) => {
    const mount = [join(folderOfProgram("bwrap"), "bwrap"), "--dev-bind", "/", "/", "--size", "8192", "--tmpfs", full];
    const command = [...mount, process.execPath, launcher, "--hook", "--time-budget", "120", "--python", testPython];
    return run(repository.root, command, { DGR_DAEMON: "0", ...env });
  };
  expect(await hook({ DGR_CACHE_DIR: full })).toEqual({ status: 0, stdout: "", stderr: "" });

  repository.stage({ "net.py": edited(NET, ["(8, 16)", "(8, 32)"]) });
  expect(await hook({ DGR_CACHE_DIR: full })).toMatchObject({ status: 1, stdout: expect.stringContaining("net.py:9") });
  for (const env of [
    { TMPDIR: full, CI: "1" },
    { TMPDIR: full, DGR_CACHE_DIR: full },
  ]) {
    const { status, stdout, stderr } = await hook(env);
    expect([status, stdout + stderr]).toEqual([0, expect.stringContaining(full)]);
  }
});
