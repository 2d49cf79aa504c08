import { randomBytes } from "node:crypto";
import { open, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/**
 * Replaces files so that none is ever half-written, and so that a full disk changes none of them:
 * all are written beside their targets first, then renamed. A file keeps its mode unless `mode` is given.
 */
export async function writeAtomically(files: ReadonlyMap<string, Buffer | string>, mode?: number): Promise<void> {
  const drafts = new Map<string, string>();
  try {
    for (const [path, content] of files) {
      const old = await stat(path).catch(() => undefined);
      const draft = join(dirname(path), `.${basename(path).slice(0, 64)}.dgr-${randomBytes(4).toString("hex")}`);
      const file = await open(draft, "wx");
      drafts.set(path, draft);
      try {
        await file.writeFile(content);
        // Only root may give a file away, and only root needs to.
        if (old) await file.chown(old.uid, old.gid).catch(() => undefined);
        const wanted = mode ?? old?.mode;
        if (wanted !== undefined) await file.chmod(wanted);
        await file.sync();
      } finally {
        await file.close();
      }
    }
    for (const [path, draft] of drafts) await rename(draft, path);
  } finally {
    await Promise.all([...drafts.values()].map((draft) => rm(draft, { force: true })));
  }
}
