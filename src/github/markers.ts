/** The hidden first line of each comment that we write. These lines are all the state that there is. */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as z from "zod";

const MARKER = /^<!-- dgr-hook:1:([a-z]+) ([\w+/=]+) -->/;
const MAX_MARKER_BYTES = 1 << 20;

const record = z.object({
  key: z.string(),
  rule: z.string(),
  path: z.string(),
  message: z.string(),
  /** The models that it broke, as far as they fit. None for a finding of the static checks. */
  models: z.array(z.string()),
  /** Whether only a workflow run could report it again. */
  needsRun: z.boolean().optional(),
  /** "replaced": no longer reported as it was, although the code is not known to work. */
  state: z.enum(["open", "fixed", "replaced", "ignored"]),
});
export type FindingRecord = z.infer<typeof record>;

const ledger = z.object({
  head: z.string(),
  /** The digest of the patch that Apply would commit. */
  patch: z.string().optional(),
  ignored: z.array(z.string()),
  findings: z.array(record.extend({ commented: z.boolean() })),
});
export type Ledger = z.infer<typeof ledger>;

const SCHEMAS = { finding: record, summary: ledger, answer: z.object({ to: z.string() }) };
type Kind = keyof typeof SCHEMAS;
type Content<K extends Kind> = z.infer<(typeof SCHEMAS)[K]>;

export function withMarker<K extends Kind>(kind: K, content: Content<K>, body: string): string {
  return `<!-- dgr-hook:1:${kind} ${deflateRawSync(JSON.stringify(content)).toString("base64")} -->\n${body}`;
}

/** Only the very start of a comment counts, where no user's text ever stands. */
export function readMarker<K extends Kind>(kind: K, body: string): Content<K> | undefined {
  const [, found, data] = MARKER.exec(body) ?? [];
  if (found !== kind || !data) return undefined;
  try {
    const json = inflateRawSync(Buffer.from(data, "base64"), { maxOutputLength: MAX_MARKER_BYTES });
    return SCHEMAS[kind].parse(JSON.parse(json.toString())) as Content<K>;
  } catch {
    return undefined;
  }
}

export function withoutMarker(body: string): string {
  return body.replace(MARKER, "").trimStart();
}
