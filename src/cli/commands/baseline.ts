import type { Command } from "commander";
import { type ReviewFlags, withReviewFlags } from "../flags.ts";

export function addBaselineCommand(program: Command): void {
  withReviewFlags(program.command("baseline"))
    .description("accept today's findings, so that only new ones are reported")
    .action(async (flags: ReviewFlags) => {
      const { writeBaseline } = await import("../write-baseline.ts");
      await writeBaseline(flags);
    });
}
