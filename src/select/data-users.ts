/** A changed data file is checked through the lines that name it. Only the trees decide that, and no earlier run. */
import type { Change, FileChange } from "../change/change.ts";
import { hunksInTime } from "../change/change-between.ts";
import type { Tree } from "../change/tree.ts";
import { cluesTo, isDataPath, Mentions } from "../source/data-files.ts";
import { isConfigPath, isInstalledPath } from "../source/file-kinds.ts";
import { type Hunk, splitLines } from "../source/hunks.ts";
import { groupBy } from "../support/collections.ts";
import { holdsAnyOf } from "../support/text-search.ts";
import { mustPause, pause } from "../support/turns.ts";
import { isModelConfig, LARGEST_CONFIG } from "./affected.ts";

type Site = NonNullable<FileChange["namedAt"]>[number];

async function mentionsIn(tree: Tree, paths: readonly string[]): Promise<Mentions<Site>> {
  const clues = cluesTo(paths);
  const configs = tree.paths.filter((path) => isModelConfig(path) && (tree.size(path) ?? 0) < LARGEST_CONFIG);
  const files = [...(await tree.mentioning(clues)).filter((path) => !isInstalledPath(path)), ...configs];
  const texts = await Promise.all(files.map((path) => tree.text(path)));
  const [mentions, holdsClue] = [new Mentions<Site>(), holdsAnyOf(clues)];
  for (const [at, path] of files.entries()) {
    if (mustPause()) await pause();
    for (const [index, line] of splitLines(texts[at] ?? "").entries()) {
      if (holdsClue(line)) mentions.read(line, { path, line: index + 1 }, isConfigPath(path));
    }
  }
  return mentions;
}

/** A file that is not text has none. */
async function hunksOf({ base, head }: Change, { path, basePath, status }: FileChange): Promise<Hunk[]> {
  const [before, after] = await Promise.all([basePath ? base.text(basePath) : "", head.text(path)]);
  const isText = (text: string | undefined): text is string => text !== undefined && !text.includes("\0");
  return status !== "deleted" && isText(before) && isText(after) ? hunksInTime(before, after) : [];
}

/** Gives the data files that head names their `namedAt`, and hunks, so that one of their lines can be a cause. */
export async function withDataUsers(change: Change): Promise<Change> {
  const namesOf = ({ path, basePath = path }: FileChange): string[] =>
    [...new Set([path, basePath])].filter(isDataPath);
  const mentions = await mentionsIn(change.head, change.files.flatMap(namesOf));
  const files: FileChange[] = [];
  for (const file of change.files) {
    if (mustPause()) await pause();
    const namedAt = namesOf(file).flatMap((path) => mentions.of(path));
    files.push(namedAt.length > 0 ? { ...file, namedAt, hunks: await hunksOf(change, file) } : file);
  }
  return { ...change, files };
}

/** The lines that name a changed data file, as if they had been edited. */
export function namingEdits({ files }: Change): FileChange[] {
  const sites = new Set<Site>();
  for (const { namedAt = [] } of files) for (const site of namedAt) sites.add(site);
  return [...groupBy(sites, ({ path }) => path)].map(([path, own]) => {
    const lines = own.map(({ line }) => line).sort((a, b) => a - b);
    const hunks = lines.map((line) => ({ baseStart: line, baseCount: 1, headStart: line, headCount: 1 }));
    return { path, status: "modified", hunks };
  });
}
