import { Unzip, UnzipInflate } from "fflate";

/** Deflate expands at most about a thousandfold, so a piece of this size cannot go far past a limit. */
const PIECE_BYTES = 4096;

/**
 * The wanted files of a zip archive, or nothing if they hold more than `maxBytes` together.
 * It unpacks piece by piece, since the sizes that an archive states may be false.
 */
export async function unzip(
  archive: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  isWanted: (name: string) => boolean,
  maxBytes: number,
): Promise<Map<string, Buffer> | undefined> {
  const files = new Map<string, Uint8Array[]>();
  let size = 0;
  const reader = new Unzip((file) => {
    const chunks: Uint8Array[] = [];
    if (!isWanted(file.name)) return;
    files.set(file.name, chunks);
    file.ondata = (error, chunk) => {
      if (error) throw error;
      size += chunk.length;
      chunks.push(chunk);
    };
    file.start();
  });
  reader.register(UnzipInflate);
  for await (const chunk of archive) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      reader.push(chunk.subarray(at, at + PIECE_BYTES));
      if (size > maxBytes) return undefined;
    }
  }
  reader.push(new Uint8Array(), true);
  return new Map([...files].map(([name, chunks]) => [name, Buffer.concat(chunks)]));
}
