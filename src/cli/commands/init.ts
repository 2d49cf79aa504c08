import type { Command } from "commander";
import type { InitFlags } from "../../action/init.ts";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("set dgr-hook up on a code host")
    .command("github")
    .description("write the workflows that review pull requests")
    .option("--gpu", "trace on a self-hosted runner labelled gpu (default: a hosted runner's CPU)")
    .option("--runner <label>", "trace on a self-hosted runner with this label")
    .option("--python <path>", "that runner's interpreter (default: DGR_PYTHON in its .env file)")
    .option("--host <name>", "github.com, or an Enterprise Server (default: origin's)")
    .option("--shards <count>", "spread the models over this many jobs", "1")
    .option("--app", "leave the posting to the GitHub App")
    .option(
      "--action <owner/repo@ref>",
      "where the workflows find dgr-hook (default: this commit, under origin's owner)",
    )
    .action(async (flags: InitFlags) => {
      const { initGitHub } = await import("../../action/init.ts");
      process.stdout.write(await initGitHub(flags));
    });
}
