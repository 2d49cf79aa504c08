import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { join } from "node:path";
import type Iconv from "iconv-lite";
import { packageRoot } from "../support/locations.ts";

const BYTE_ORDER_MARK = Buffer.from([0xef, 0xbb, 0xbf]);
const CODING_LINE = /^(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)/;
const UTF_16_MARKS: Record<string, string> = { fffe: "utf16le", feff: "utf16be" };

/** Loaded only for a file that is not UTF-8, since its tables are large. */
function iconv(): typeof Iconv {
  return createRequire(join(packageRoot, "package.json"))("iconv-lite");
}

export function byteOrderMarkLength(bytes: Buffer): number {
  return bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
}

/** That of a UTF-16 mark or of Python's coding line, else UTF-8, else Latin-1, which loses no byte. */
export function encodingOf(bytes: Buffer): string {
  const declared =
    UTF_16_MARKS[bytes.toString("hex", 0, 2)] ?? CODING_LINE.exec(bytes.toString("latin1", 0, 1024))?.[1];
  if (declared && !/^utf[-_]?8/i.test(declared) && iconv().encodingExists(declared)) return declared;
  return isUtf8(bytes) ? "utf8" : "latin1";
}

/** Keeps the line endings, and a byte-order mark as U+FEFF. */
export function decode(bytes: Buffer, encoding: string): string {
  return encoding === "utf8" ? bytes.toString() : iconv().decode(bytes, encoding, { stripBOM: false });
}

export function encode(text: string, encoding: string): Buffer {
  return encoding === "utf8" ? Buffer.from(text) : iconv().encode(text, encoding);
}

/** The text as every stage sees it: decoded, with no byte-order mark, and with LF line endings. */
export function decodeText(bytes: Buffer): string {
  return decode(bytes.subarray(byteOrderMarkLength(bytes)), encodingOf(bytes))
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n");
}
