import { createHash } from "node:crypto";
import type { Edit, Finding } from "../finding/finding.ts";

function digest(value: unknown, length: number): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}

/** Names a finding by what its line says, so that it keeps its name when a push or a rebase moves the line. */
export function keyOf({ rule, cause, message }: Finding): string {
  return digest([rule, cause.path, (cause.source ?? message).replace(/\s+/g, "")], 10);
}

/** Short enough for the identifier of a check run's button. */
export function patchDigest(head: string, edits: readonly Edit[]): string {
  return digest([head, edits.map((edit) => [edit.path, edit.line, edit.endLine, edit.before, edit.after])], 14);
}
