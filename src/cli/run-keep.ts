import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readChange } from "../change/read-change.ts";
import { openRepository } from "../change/repository.ts";
import { takeKey } from "../config/llm-key.ts";
import { loadSettings, savedFiles } from "../config/load-settings.ts";
import { findInterpreter, innerProjects } from "../environment/find-interpreter.ts";
import { WitnessStore } from "../propose/store.ts";
import { testFilesOf } from "../review/keep.ts";
import { UserError } from "../support/errors.ts";
import { interruptionSignal } from "./interruption.ts";
import { repositoryPath } from "./run-check.ts";
import { say } from "./terminal.ts";

const MOST_WITNESSES = 12;
const MOST_NAMED = 10;

function storedFor(root: string, subject: string) {
  const [, typed = subject, name] = /^(.*\.py):(.+)$/s.exec(subject) ?? [];
  const path = repositoryPath(root, typed);
  const isWanted = (each: string): boolean => `${each}.`.startsWith(name ? `${path}:${name}.` : `${path}:`);
  const all = new WitnessStore(root).all();
  const stored = all.map((each) => ({ ...each, definitions: each.definitions.filter(isWanted) }));
  const wanted = stored.filter(({ definitions }) => definitions.length > 0);
  if (wanted.length > 0) return { path, stored: wanted.slice(0, MOST_WITNESSES) };
  const others = [...new Set(all.flatMap(({ definitions }) => definitions))].slice(0, MOST_NAMED).join(", ");
  const hint = others ? `there are some for ${others}` : "a check stores those that it writes for the change";
  throw new UserError(`no witness is stored for ${subject}; ${hint}`);
}

/** Returns the exit status. */
export async function runKeep(subject: string, python: string | undefined): Promise<number> {
  const signal = interruptionSignal();
  const repository = await openRepository(process.cwd());
  const { root } = repository;
  const { path, stored } = storedFor(root, subject);
  const settings = await loadSettings(savedFiles(root));
  takeKey(settings.llm);
  const interpreter = (await innerProjects({ python, root })?.(path)) ?? (await findInterpreter({ python, root }));
  if (!interpreter) throw new UserError("no Python was found; pass --python PATH, or activate an environment");
  const change = await readChange(repository, { all: true, paths: [] });
  const options = { settings, interpreter, trace: true, device: "cpu", workTree: root, signal } as const;

  const files = await testFilesOf(change, options, stored);
  for (const { path, text, fault } of files) {
    const file = join(root, path);
    if (fault) say(`left out ${path}: ${fault}`);
    else if (existsSync(file)) say(`${path} is there already`);
    else {
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, text, { flag: "wx" });
      say(`wrote ${path}, which passes`);
    }
  }
  if (stored.some(({ writtenBy }, index) => writtenBy && !files[index]?.fault))
    say("read what a language model wrote before you run it: your tests are not confined");
  return files.every(({ fault }) => fault) ? 1 : 0;
}
