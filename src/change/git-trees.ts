import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { isInstalledPath, isPythonPath } from "../source/file-kinds.ts";
import { UserError } from "../support/errors.ts";
import { BlobReader } from "./blobs.ts";
import { borrow, type Search, type StoredFile, treeOf } from "./file-tree.ts";
import { followLinks } from "./links.ts";
import { fetchSources, isPartialClone } from "./partial-clone.ts";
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

/** Entries, less those that a partial clone does not have. */
interface Listing {
  entries: GitEntry[];
  absent?: Tree["absent"];
}

async function measured(repository: Repository, all: Omit<GitEntry, "size">[], commit?: string): Promise<Listing> {
  const blobs = all.map(({ path, id, mode }) => ({ path, id, isLink: mode === LINK_MODE }));
  const lack = (await isPartialClone(repository)) ? await fetchSources(repository, blobs, commit) : undefined;
  const present = all.filter(({ id }) => !lack?.ids.has(id));
  // A submodule's commit is in no blob, and a partial clone would ask its remote for it.
  const stored = present.filter(({ mode }) => mode !== SUBMODULE_MODE).map(({ id }) => id);
  const ask = () => repository.git(["cat-file", "--batch-check=%(objectsize)", "--buffer"], `${stored.join("\n")}\n`);
  const sizes = new Map((stored.length > 0 ? await ask() : "").split("\n").map((size, index) => [stored[index], size]));
  const paths = new Set(all.filter(({ id }) => lack?.ids.has(id)).map(({ path }) => path));
  return {
    entries: present.map((entry) => ({ ...entry, size: Number(sizes.get(entry.id)) || 0 })),
    ...(lack && paths.size > 0 && { absent: { paths, needed: lack.needed, failure: lack.failure } }),
  };
}

async function commitEntries(repository: Repository, commit: string): Promise<Listing> {
  const isPartial = await isPartialClone(repository);
  const listed = await repository.git(["ls-tree", "-r", "-z", ...(isPartial ? [] : ["-l"]), commit]);
  const entries = records(listed).map((record) => {
    const [[mode = "", , id = "", size], path] = fieldsAndPath(record);
    return { path, mode, id, size: Number(size) || 0 };
  });
  return isPartial ? measured(repository, entries, commit) : { entries };
}

async function indexEntries(repository: Repository, isWanted?: (path: string) => boolean): Promise<Listing> {
  const [listed] = await Promise.all([repository.git(["ls-files", "--stage", "-z"]), isPartialClone(repository)]);
  const entries = records(listed).flatMap((record) => {
    const [[mode = "", id = "", stage], path] = fieldsAndPath(record);
    if (isWanted && !isWanted(path)) return [];
    if (stage !== "0") throw new UserError(`${path} has an unresolved merge conflict: resolve it and \`git add\` it`);
    return { path, mode, id };
  });
  return measured(repository, entries);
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
        return storedFiles(submodule, (await commitEntries(submodule, commit)).entries);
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

async function filesOnDisk(repository: Repository): Promise<{ files: Files; absent?: Tree["absent"] }> {
  const [listed, untracked] = await Promise.all([repository.git(["ls-files", "-t", "-z"]), untrackedPaths(repository)]);
  const tracked = records(listed).map((record) => record.slice(2));
  // What a sparse checkout leaves out is not deleted, so it is read from the index.
  const skipped = records(listed).flatMap((record) => (record.startsWith("S ") ? [record.slice(2)] : []));
  const leftOut = new Set(skipped.filter((path) => !existsSync(join(repository.root, path))));
  const { entries = [], absent } = leftOut.size > 0 ? await indexEntries(repository, (path) => leftOut.has(path)) : {};
  const stored = [...(await storedFiles(repository, entries))];
  const files: Files = new Map(stored.map(([path, file]) => [path, { ...file, searchable: false }]));
  const links = new Map<string, string>();
  const isUntracked = new Set(untracked);
  for (const path of new Set([...tracked, ...untracked])) {
    const absolute = join(repository.root, path);
    const stats = attempt(() => lstatSync(absolute));
    if (stats?.isSymbolicLink()) {
      links.set(path, readlinkSync(absolute));
    } else if (stats?.isDirectory()) {
      await mount(files, repository, path, async (submodule) => (await filesOnDisk(submodule)).files);
    } else if (stats?.isFile()) {
      // Kept once read, so that saving the file during a review cannot give two stages two versions.
      let content: Buffer | undefined;
      const read = async () => (content ??= attempt(() => readFileSync(absolute)));
      files.set(path, { size: stats.size, read, searchable: !isUntracked.has(path) });
    }
  }
  followLinks(files, links);
  return { files, absent };
}

function grep(repository: Repository, where: string[], prefix = ""): Search {
  return async (strings) => {
    const options = ["-l", "-z", "-F", "--no-color", "--no-recurse-submodules", "-f", "-"];
    const found = await repository.git(["grep", ...options, ...where, "--", "*.py", "*.ipynb"], strings.join("\n"));
    return records(found).map((name) => name.slice(prefix.length));
  };
}

async function storedTree(repository: Repository, { entries, absent }: Listing, search: Search): Promise<Tree> {
  // `git grep` would fetch what is absent.
  const canSearch = ![...(absent?.paths ?? [])].some(isPythonPath);
  return { ...treeOf(await storedFiles(repository, entries), canSearch ? search : undefined), absent };
}

export async function commitTree(repository: Repository, commit: string): Promise<Tree> {
  return storedTree(repository, await commitEntries(repository, commit), grep(repository, [commit], `${commit}:`));
}

/** What a commit made now would hold, without the unstaged edits. */
export async function indexTree(repository: Repository): Promise<Tree> {
  return storedTree(repository, await indexEntries(repository), grep(repository, ["--cached"]));
}

/** The files on disk that git tracks or does not ignore. */
export async function workTree(repository: Repository): Promise<Tree> {
  const { files, absent } = await filesOnDisk(repository);
  return { ...treeOf(files, grep(repository, [])), absent };
}
