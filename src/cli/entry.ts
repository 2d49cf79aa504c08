import { nothingStagedMatters } from "../change/glance.ts";

/** What bin/dgr-hook.js calls. Returns the exit status. */
export async function main(args: string[]): Promise<number> {
  // Most commits hold no deep-learning code, and should not wait even for the parser of the command line.
  const isHook = args.join() === "--hook" && !process.env.PRE_COMMIT_TO_REF;
  if (isHook && nothingStagedMatters()) return 0;
  const { runCommandLine } = await import("./main.ts");
  return runCommandLine(args);
}
