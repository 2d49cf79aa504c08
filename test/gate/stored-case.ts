import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { packageRoot } from "../../src/support/locations.ts";
import { testPython } from "../support/python.ts";
import { type Files, TestRepository, temporaryFolder } from "../support/repository.ts";

export interface StagedCase {
  /** With base committed and head staged. */
  repository: TestRepository;
  /** Its case.json. */
  spec: { kind: "bug" | "clean"; cause?: { path: string; line: number; text: string }[] };
  /** Holds base/, head/, fixed/ and oracle.py. */
  folder: string;
}

function filesIn(folder: string): Files {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name))]));
}

/** Lays out a case of bench/cases, such as `shape/widen-first-conv`. Call it inside a test. */
export async function stageCase(name: string, { disguise }: { disguise?: number } = {}): Promise<StagedCase> {
  const flags = disguise === undefined ? [] : [`--disguise=${disguise}`];
  const script = join(packageRoot, "bench/case_files.py");
  const { stdout: folder } = await execa(testPython, [script, "unpack", temporaryFolder(), name, ...flags]);
  return {
    repository: TestRepository.create(filesIn(join(folder, "base")), filesIn(join(folder, "head"))),
    spec: JSON.parse(readFileSync(join(folder, "case.json"), "utf8")),
    folder,
  };
}
