import type { Command } from "commander";
import { UserError } from "../../support/errors.ts";

export function addExplainCommand(program: Command): void {
  program
    .command("explain")
    .description("describe a rule, or list them all")
    .argument("[rule]", "a name such as shape-mismatch")
    .action(async (rule?: string) => {
      const { ruleList, rulePage } = await import("../../report/rule-pages.ts");
      const text = rule === undefined ? ruleList() : rulePage(rule);
      if (!text) throw new UserError(`there is no rule \`${rule}\`; \`dgr-hook explain\` lists them`);
      process.stdout.write(text);
    });
}
