import iconv from "iconv-lite";

const BYTE_ORDER_MARK = Buffer.from([0xef, 0xbb, 0xbf]);
const CODING_LINE = /^(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)/;

export function byteOrderMarkLength(bytes: Buffer): number {
  return bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
}

/** The encoding that Python would read the file in: that of its coding line, else UTF-8. */
export function encodingOf(bytes: Buffer): string {
  const declared = CODING_LINE.exec(bytes.toString("latin1", 0, 1024))?.[1];
  return declared && iconv.encodingExists(declared) ? declared : "utf8";
}

/** The text as every stage sees it: decoded, with no byte-order mark, and with LF line endings. */
export function decodeText(bytes: Buffer): string {
  return iconv.decode(bytes, encodingOf(bytes)).replace(/\r\n?/g, "\n");
}
