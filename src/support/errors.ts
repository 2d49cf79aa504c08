/** dgr-hook cannot do its job for a reason that the user can mend. A door shows the message as one line and exits 2. */
export class UserError extends Error {
  override readonly name = "UserError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
