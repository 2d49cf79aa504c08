import type { Rule } from "../finding/rule.ts";
import { RULES } from "../finding/rules.ts";

const rules: [string, Rule][] = Object.entries(RULES);

function pageOf(name: string, { severity, summary, explanation, example }: Rule): string {
  const code = (title: string, text: string): string => `${title}\n\n\`\`\`python\n${text}\n\`\`\``;
  const examples = example ? [code("Broken:", example.broken), code("Fixed:", example.fixed)] : [];
  return `${[`## ${name}`, `${summary} Usual severity: ${severity}.`, explanation, ...examples].join("\n\n")}\n`;
}

/** One rule in Markdown, which a terminal shows well enough; nothing for an unknown name. */
export function rulePage(name: string): string | undefined {
  const rule = new Map(rules).get(name);
  return rule && pageOf(name, rule);
}

export function ruleList(): string {
  const width = Math.max(...rules.map(([name]) => name.length)) + 2;
  return rules
    .map(([name, { severity, summary }]) => `${name.padEnd(width)}${severity.padEnd(9)}${summary}\n`)
    .join("");
}

/** docs/rules.md */
export function ruleManual(): string {
  const rows = rules.map(
    ([name, { severity, summary }]) => `| [${name}](#${name}) | ${severity} | ${summary.replaceAll("|", "\\|")} |\n`,
  );
  return [
    "<!-- Generated from src/finding/rules by `npm run generate`. -->\n\n# Rules\n",
    "`dgr-hook explain RULE` prints a rule's section. [Configuration](configuration.md) shows how to change a rule's\n" +
      "severity and how to ignore one finding.\n",
    `| rule | severity | what it reports |\n| --- | --- | --- |\n${rows.join("")}`,
    ...rules.map(([name, rule]) => pageOf(name, rule)),
  ].join("\n");
}
