import { error, info, notice, warning } from "@actions/core";
import { printable } from "../support/printable.ts";

const WRITERS = { info, notice, warning, error };

/** One line that the runner cannot take for a command, whatever a path or an error in it says. */
export function log(level: keyof typeof WRITERS, message: string): void {
  WRITERS[level](`dgr-hook: ${printable(message)}`);
}
