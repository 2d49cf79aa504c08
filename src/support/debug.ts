/** A line on standard error, with `DGR_DEBUG` set. */
export function debug(message: string): void {
  if (process.env.DGR_DEBUG) process.stderr.write(`${message}\n`);
}
