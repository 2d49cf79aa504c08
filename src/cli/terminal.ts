import { printable } from "../support/printable.ts";

const QUIET_MILLISECONDS = 500;
const CLEAR_LINE = "\r\x1b[K";

function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== "dumb";
}

/** One line for the user, on standard error, which leaves standard output to the report. */
export function say(message: string): void {
  process.stderr.write(`dgr-hook: ${printable(message.trim().replace(/\s*\n\s*/g, " "))}\n`);
}

export function wantsColour(): boolean {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  return !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : isTerminal(process.stdout) === true);
}

/** Runs a task, and if it takes long on a terminal, shows its latest message on one line that is then erased. */
export async function withProgress<T>(task: (onProgress: (message: string) => void) => Promise<T>): Promise<T> {
  if (!isTerminal(process.stderr)) return task(() => undefined);
  const started = Date.now();
  let latest = "reading the change";
  const timer = setInterval(() => {
    const line = `dgr-hook: ${Math.floor((Date.now() - started) / 1000)} s, ${printable(latest)}`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  }, QUIET_MILLISECONDS);
  try {
    return await task((message) => {
      latest = message;
    });
  } finally {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  }
}
