import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { isInstalledPath } from "../source/file-kinds.ts";
import { UserError } from "../support/errors.ts";
import { BlobReader } from "./blobs.ts";
import { borrow, type Search, type StoredFile, treeOf } from "./file-tree.ts";
import { followLinks } from "./links.ts";
import { findCommit, openSubmodule, type Repository, records } from "./repository.ts";
import type { Tree } from "./tree.ts";

const LINK_MODE = "120000";
const SUBMODULE_MODE = "160000";

interface GitEntry {
  path: string;
  mode: string;
  id: string;
  size: number;
}

type Files = Map<string, StoredFile>;

function fieldsAndPath(record: string): [string[], string] {
  const tab = record.indexOf("\t");
  return [record.slice(0, tab).split(/ +/), record.slice(tab + 1)];
}

async function commitEntries(repository: Repository, commit: string): Promise<GitEntry[]> {
  return records(await repository.git(["ls-tree", "-r", "-l", "-z", commit])).map((record) => {
    const [[mode = "", , id = "", size], path] = fieldsAndPath(record);
    return { path, mode, id, size: Number(size) || 0 };
  });
}

async function indexEntries(repository: Repository): Promise<GitEntry[]> {
  const entries = records(await repository.git(["ls-files", "--stage", "-z"])).map((record) => {
    const [[mode = "", id = "", stage], path] = fieldsAndPath(record);
    if (stage !== "0") throw new UserError(`${path} has an unresolved merge conflict: resolve it and \`git add\` it`);
    return { path, mode, id };
  });
  if (entries.length === 0) return [];
  const ids = entries.map(({ id }) => `${id}\n`).join("");
  const sizes = (await repository.git(["cat-file", "--batch-check=%(objectsize)", "--buffer"], ids)).split("\n");
  return entries.map((entry, index) => ({ ...entry, size: Number(sizes[index]) || 0 }));
}

/** A submodule's files stand under its path. One that is not checked out is absent, like a missing package. */
async function mount(files: Files, parent: Repository, path: string, list: (submodule: Repository) => Promise<Files>) {
  if (!existsSync(join(parent.root, path, ".git"))) return;
  const inner = await list(openSubmodule(join(parent.root, path))).catch((): Files => new Map());
  for (const [name, file] of inner) files.set(`${path}/${name}`, borrow(file));
}

async function storedFiles(repository: Repository, entries: GitEntry[]): Promise<Files> {
  const blobs = new BlobReader(repository);
  const files: Files = new Map();
  const links: Promise<[string, string]>[] = [];
  for (const { path, mode, id, size } of entries) {
    // Git can be made to store such a name, and a snapshot must never write outside its folder.
    if (/(^|\/)(\.\.|\.git)(\/|$)/i.test(path)) continue;
    if (mode === LINK_MODE) {
      links.push(blobs.read(id).then((target) => [path, String(target)]));
    } else if (mode === SUBMODULE_MODE) {
      await mount(files, repository, path, async (submodule) => {
        const commit = (await findCommit(submodule, id)) ?? "HEAD";
        return storedFiles(submodule, await commitEntries(submodule, commit));
      });
    } else {
      files.set(path, { size, id, read: () => blobs.read(id), searchable: true });
    }
  }
  followLinks(files, new Map(await Promise.all(links)));
  return files;
}

export async function untrackedPaths(repository: Repository): Promise<string[]> {
  const paths = records(await repository.git(["ls-files", "--others", "--exclude-standard", "-z"]));
  // A name that ends in a slash is another repository.
  return paths.filter((path) => !path.endsWith("/") && !isInstalledPath(path));
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

async function filesOnDisk(repository: Repository): Promise<Files> {
  const [tracked, untracked] = await Promise.all([repository.git(["ls-files", "-z"]), untrackedPaths(repository)]);
  const files: Files = new Map();
  const links = new Map<string, string>();
  const isUntracked = new Set(untracked);
  for (const path of new Set([...records(tracked), ...untracked])) {
    const absolute = join(repository.root, path);
    const stats = attempt(() => lstatSync(absolute));
    if (stats?.isSymbolicLink()) {
      links.set(path, readlinkSync(absolute));
    } else if (stats?.isDirectory()) {
      await mount(files, repository, path, filesOnDisk);
    } else if (stats?.isFile()) {
      // Kept once read, so that saving the file during a review cannot give two stages two versions.
      let content: Buffer | undefined;
      const read = async () => (content ??= attempt(() => readFileSync(absolute)));
      files.set(path, { size: stats.size, read, searchable: !isUntracked.has(path) });
    }
  }
  followLinks(files, links);
  return files;
}

function grep(repository: Repository, where: string[], prefix = ""): Search {
  return async (strings) => {
    const options = ["-l", "-z", "-F", "--no-color", "--no-recurse-submodules", "-f", "-"];
    const found = await repository.git(["grep", ...options, ...where, "--", "*.py", "*.ipynb"], strings.join("\n"));
    return records(found).map((name) => name.slice(prefix.length));
  };
}

export async function commitTree(repository: Repository, commit: string): Promise<Tree> {
  const files = await storedFiles(repository, await commitEntries(repository, commit));
  return treeOf(files, grep(repository, [commit], `${commit}:`));
}

/** What a commit made now would hold, without the unstaged edits. */
export async function indexTree(repository: Repository): Promise<Tree> {
  return treeOf(await storedFiles(repository, await indexEntries(repository)), grep(repository, ["--cached"]));
}

/** The files on disk that git tracks or does not ignore. */
export async function workTree(repository: Repository): Promise<Tree> {
  return treeOf(await filesOnDisk(repository), grep(repository, []));
}
