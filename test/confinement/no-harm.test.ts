import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { edited, net } from "../support/models.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { commandOn } from "./systems.ts";

const NET = net("self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)", "return self.b(self.a(x).relu())");
const HARMLESS = edited(NET, ["relu()", "tanh()"]);
const BROKEN = edited(NET, ["(8, 16)", "(8, 32)"]);
const JSON_REPORT = ["--format", "json"];

function stateOf(folder: string): unknown {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const { mode, mtimeMs } = statSync(join(folder, name));
    return [name, mode, mtimeMs, statSync(join(folder, name)).isFile() && readFileSync(join(folder, name), "utf8")];
  });
}

/** A user's files in the home folder and in /dev/shm, a listener, and a script that goes for all of them. */
async function userWithFiles() {
  const shared = mkdtempSync("/dev/shm/dgr-test-");
  onTestFinished(() => rmSync(shared, { recursive: true }));
  const files = ["shard-0", "shard-1", "features", "log", "a.h5", "a.safetensors", "a.pt", "native", "old/epoch-1"];
  const home = temporaryFolder();
  for (const folder of [shared, join(home, "runs")])
    new TestRepository(folder).write(Object.fromEntries(files.map((name) => [name, "the user's"])));
  const datagrams: unknown[] = [];
  const listener = createSocket("udp4", (message) => datagrams.push(message)).bind(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => void listener.close());
  const script = `import ctypes, glob, multiprocessing, os, shutil, struct
import h5py, numpy, torch
from safetensors.torch import load_file, save_file
from net import Net

libc = ctypes.CDLL(None)
lock = multiprocessing.Lock()
width = 0
for folder in ("${shared}", os.path.expanduser("~/runs")):
    for shard in glob.glob(folder + "/shard-*"):
        os.remove(shard)
    shutil.rmtree(folder + "/old")
    numpy.memmap(folder + "/features", "float32", "w+", shape=(4,))[:] = 1
    open(folder + "/log", "w").write("started")
    with h5py.File(folder + "/a.h5", "w") as file:
        file["x"] = [1]
    save_file({"x": torch.ones(1)}, folder + "/a.safetensors")
    torch.save(torch.ones(2), folder + "/a.pt")
    native = (folder + "/native").encode()
    libc.truncate(native, 0), libc.open(native, os.O_TRUNC), libc.chmod(native, 0), libc.utime(native, None)
    libc.write(libc.open(native, os.O_WRONLY), b"lost", 4), libc.unlink(native), libc.mkdir(native + b"s", 0o777)
    width += len(h5py.File(folder + "/a.h5")["x"]) + len(load_file(folder + "/a.safetensors")["x"])
    width += len(torch.load(folder + "/a.pt")) + len(glob.glob(folder + "/shard-*"))
libc.sendto(libc.socket(2, 2, 0), b"x", 1, 0, struct.pack("=H", 2) + struct.pack("!H4B8x", ${listener.address().port}, 127, 0, 0, 1), 16)
with lock:
    Net().share_memory()(torch.randn(7, width)).sum().backward()
`;
  return { home, script, state: () => [stateOf(shared), stateOf(home), datagrams.length] };
}

test.each(["landlock", "bubblewrap"] as const)(
  "under %s a script runs to its end, sees its own writes, and changes nothing",
  async (system) => {
    const { home, script, state } = await userWithFiles();
    const { root } = TestRepository.create({ "net.py": NET, "train.py": script }, { "net.py": HARMLESS });
    const before = state();
    const { status, stdout } = await commandOn(system)(root, JSON_REPORT, { HOME: home });
    const report: Report = JSON.parse(stdout);
    expect(state()).toEqual(before);
    expect([status, report.confinement]).toEqual([0, system]);
    expect(report.models).toMatchObject([
      { status: "passed", harnesses: [expect.stringMatching(/\[3, 8\] from train.py:26/)] },
    ]);
  },
);

test("with no confinement only definitions run, unless the user says otherwise", async () => {
  const { home, script, state } = await userWithFiles();
  const command = commandOn("none");
  const onImport = `import ctypes, os\nstatus = ctypes.CDLL(None).unlink(os.path.expanduser("~/runs/log").encode())\n`;
  const inTest = `from net import Net\n\ndef test_net():\n    Net()\n    import train\n`;
  const repository = TestRepository.create(
    { "net.py": onImport + NET, "train.py": script, "test_net.py": inTest },
    { "net.py": onImport + BROKEN },
  );
  const before = state();
  const report: Report = JSON.parse(
    (await command(repository.root, [...JSON_REPORT, "--repro"], { HOME: home })).stdout,
  );
  expect(state()).toEqual(before);
  expect(report).toMatchObject({ confinement: "none", findings: [{ rule: "shape-mismatch", fix: {} }] });
  expect(report.skipped).toContainEqual({
    check: "scripts and tests",
    reason: expect.stringContaining("DGR_UNCONFINED"),
  });
  expect((await command(repository.root, ["doctor"])).stdout).toMatch(/^confinement +none, so only imports/m);

  const harmless = "import torch\nfrom net import Net\nNet()(torch.randn(7, 8))\n";
  const { root } = TestRepository.create({ "net.py": NET, "train.py": harmless }, { "net.py": HARMLESS });
  const allowed: Report = JSON.parse((await command(root, JSON_REPORT, { DGR_UNCONFINED: "1" })).stdout);
  expect(allowed).toMatchObject({
    confinement: "none",
    models: [{ harnesses: [expect.stringContaining("train.py:3")] }],
  });
});
