import pLimit from "p-limit";
import QuickLRU from "quick-lru";
import { type StoredFile, treeOf } from "../change/file-tree.ts";
import type { Tree } from "../change/tree.ts";
import type { GitHub, Repository } from "./client.ts";

const PARALLEL_READS = 4;
const CACHED_BLOB_BYTES = 256 << 10;

/** A commit's files, read through the API as they are needed. Links and submodules are left out. */
export interface RemoteTree extends Tree {
  entryOf(path: string): { mode: string; sha: string } | undefined;
}

interface Entry {
  path: string;
  mode: string;
  type: string;
  sha: string;
  size?: number;
}

// Keyed by content, so base and head share what did not change, and nothing in it can go stale.
const blobs = new QuickLRU<string, Buffer>({ maxSize: 500 });

async function listEntries(github: GitHub, repository: Repository, tree_sha: string): Promise<Entry[]> {
  const whole = await github.rest.git.getTree({ ...repository, tree_sha, recursive: "1" });
  if (!whole.data.truncated) return whole.data.tree;
  const entries: Entry[][] = [];
  for (const entry of (await github.rest.git.getTree({ ...repository, tree_sha })).data.tree) {
    const inner = entry.type === "tree" ? await listEntries(github, repository, entry.sha) : [];
    entries.push([entry, ...inner.map((child) => ({ ...child, path: `${entry.path}/${child.path}` }))]);
  }
  return entries.flat();
}

export async function remoteTree(github: GitHub, repository: Repository, commit: string): Promise<RemoteTree> {
  const limit = pLimit(PARALLEL_READS);
  async function read(file_sha: string): Promise<Buffer> {
    const name = `${repository.owner}/${repository.repo}/${file_sha}`;
    const known = blobs.get(name);
    if (known) return known;
    const { data } = await github.rest.git.getBlob({ ...repository, file_sha });
    const bytes = Buffer.from(data.content, "base64");
    if (bytes.length <= CACHED_BLOB_BYTES) blobs.set(name, bytes);
    return bytes;
  }
  const entries = (await listEntries(github, repository, commit)).filter(({ mode }) => mode.startsWith("100"));
  const files = entries.map(({ path, sha, size = 0 }): [string, StoredFile] => [
    path,
    { size, read: () => limit(read, sha) },
  ]);
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  return { ...treeOf(new Map(files)), entryOf: (path) => byPath.get(path) };
}
