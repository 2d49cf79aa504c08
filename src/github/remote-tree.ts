import { createHash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import QuickLRU from "quick-lru";
import { type StoredFile, treeOf } from "../change/file-tree.ts";
import type { Tree } from "../change/tree.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { UserError } from "../support/errors.ts";
import { mebibytes } from "../support/limits.ts";
import { unzip } from "./archive.ts";
import type { GitHub, Repository } from "./client.ts";

const PARALLEL_READS = 4;
/** Past this many files, one archive replaces a request for each: an installation has 5,000 an hour. */
const MAX_SINGLE_READS = 40;
const MAX_ARCHIVED_BYTES = 256 << 20;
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

/** The Python files by their blobs' ids, since `.gitattributes` can make an archive omit or alter a file. */
async function archivedBlobs(github: GitHub, repository: Repository, ref: string): Promise<Map<string, Buffer>> {
  const request = { parseSuccessResponseBody: false };
  const { data } = await github.rest.repos.downloadZipballArchive({ ...repository, ref, request });
  const files = await unzip(data as AsyncIterable<Uint8Array>, isPythonPath, MAX_ARCHIVED_BYTES);
  if (!files) throw new UserError(`the repository holds more than ${mebibytes(MAX_ARCHIVED_BYTES)} of Python`);
  const idOf = (bytes: Buffer): string =>
    createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return new Map([...files.values()].map((bytes) => [idOf(bytes), bytes]));
}

export async function remoteTree(github: GitHub, repository: Repository, commit: string): Promise<RemoteTree> {
  const limit = pLimit(PARALLEL_READS);
  let reads = 0;
  let archive: Promise<Map<string, Buffer>> | undefined;
  async function read(file_sha: string): Promise<Buffer> {
    const name = `${repository.owner}/${repository.repo}/${file_sha}`;
    if (!blobs.has(name) && ++reads > MAX_SINGLE_READS) archive ??= archivedBlobs(github, repository, commit);
    const known = blobs.get(name) ?? (await archive)?.get(file_sha);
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
  const tree = treeOf(new Map(files));
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));

  // One file to a turn of the event loop, so that deliveries are answered while a large change is parsed.
  const inTurn = pLimit(1);
  async function text(path: string): Promise<string | undefined> {
    const content = await tree.text(path);
    await inTurn(() => nextTurn());
    return content;
  }
  return { ...tree, text, entryOf: (path) => byPath.get(path) };
}
