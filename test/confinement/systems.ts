/** This machine, made to look like ones that offer less. */
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { launcher, type Outcome, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { temporaryFolder } from "../support/repository.ts";

/** Has the kernel answer Landlock's first call as one that lacks it does, for the command and all that it starts. */
const WITHOUT_LANDLOCK = `
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
libc.prctl(38, 1, 0, 0, 0)
assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
`;

export type System = "landlock" | "bubblewrap" | "none";
export type Command = (cwd: string, args?: string[], env?: NodeJS.ProcessEnv) => Promise<Outcome>;

/** The command, with the test interpreter and a resident process of its own, on a system whose best means is this. */
export function commandOn(system: System): Command {
  const folder = temporaryFolder();
  symlinkSync(system === "none" ? "/bin/false" : join(folderOfProgram("bwrap"), "bwrap"), join(folder, "bwrap"));
  const own = system !== "landlock" && { XDG_RUNTIME_DIR: folder, PATH: [folder, process.env.PATH].join(delimiter) };
  const start = [...(own ? [testPython, "-c", WITHOUT_LANDLOCK] : []), process.execPath, launcher];
  if (own) onTestFinished(async () => void (await run(folder, [...start, "daemon", "stop"], own)));
  return (cwd, args = [], env = {}) => run(cwd, [...start, ...args, "--python", testPython], { ...own, ...env });
}
