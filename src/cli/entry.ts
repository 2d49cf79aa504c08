/** What bin/dgr-hook.js calls. Returns the exit status. */
export async function main(args: string[]): Promise<number> {
  const { runCommandLine } = await import("./main.ts");
  return runCommandLine(args);
}
