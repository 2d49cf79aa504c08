/** The tables of docs/decisions.md, from the code that decides. */
import { SIGNS } from "../src/diagnose/signs.ts";
import { VERDICTS } from "../src/diagnose/verdicts/table.ts";
import { STRATEGIES } from "../src/repair/strategies/all.ts";
import { TIERS } from "../src/repair/strategy.ts";

/** One side of a strategy's example. A line that holds only an empty side is left out. */
export function sideOf(example: string, side: "base" | "head" | "patched"): string {
  const [first = "", ...rest] = example.split("\n");
  const margin = rest.every((line) => !line || line.startsWith("      ")) ? 6 : 0;
  const chosen = (_: string, sides: string): string => {
    const [base = "", head = "", patched = head] = sides.split("|");
    return { base, head, patched }[side];
  };
  return [first, ...rest.map((line) => line.slice(margin))]
    .flatMap((line) => {
      const text = line.replace(/<<(.*?)>>/g, chosen);
      return line && !text.trim() ? [] : [text];
    })
    .join("\n");
}

const code = (text: string): string => `\`${text.trim()}\``;

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function writtenBy(example: string): string {
  const head = sideOf(example, "head").split("\n");
  const lines = sideOf(example, "patched").split("\n");
  return lines
    .filter((line) => !head.includes(line))
    .map(code)
    .join(", ");
}

export function decisionManual(): string {
  const verdicts = VERDICTS.map(({ name, when, gives }) => [code(name), when, gives]);
  const strategies = STRATEGIES.map(({ id, frameworks, handles, tier, examples }) => [
    code(id),
    frameworks?.join(", ") ?? "all",
    handles.join(", "),
    tier,
    Object.values(examples).map(writtenBy).join("; "),
  ]);
  const sections = [
    "# Decision tables",
    "<!-- Written by `npm run generate`. -->\n[Verdicts, causes and patches](verdicts.md) says how these tables are used, and explains their words.",
    "## Verdicts",
    "One table judges a traced run and a witness. The first row that fits holds. An alarm is an error, or a warning where only an assertion fails.",
    table(["Row", "When", "Gives"], verdicts),
    "## Signs of a cause",
    table(
      ["Sign", "What the changed line did"],
      Object.entries(SIGNS).map(([name, { means }]) => [code(name), means]),
    ),
    "## Repair strategies",
    table(["Tier", "Meaning"], Object.entries(TIERS)),
    table(["Strategy", "Frameworks", "Asked on", "Usual tier", "What it writes in its example"], strategies),
  ];
  return `${sections.join("\n\n")}\n`;
}
