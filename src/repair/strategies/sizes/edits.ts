/** Turns a way to set a size into edits, worded as the author would. */
import { ancestry, dependsOn, type Size } from "../diagnose/sizes.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { asOperand, type Wording, wordingsFor } from "./size-expressions.ts";
import type { Slot, Way } from "./size-slots.ts";
import type { Candidate, Situation } from "./strategy.ts";

const MOST_SITES = 8;

async function directionsWording({ draft }: Situation, { size, wanted }: Slot, other: Size): Promise<Wording[]> {
  const isBidirectional = ancestry(other).some(({ label }) => label === "two directions");
  const node = size.span && isBidirectional && wanted === 2 * size.value ? await draft.nodeAt(size.span) : undefined;
  const keywords =
    node
      ?.above("function_definition")
      ?.descendants()
      .filter(({ type }) => type === "keyword_argument") ?? [];
  const flag = keywords.find((each) => each.child("name")?.text === "bidirectional")?.child("value");
  return node && flag && flag.type !== "true"
    ? [{ text: `${asOperand(node)} * (2 if ${flag.text} else 1)`, penalty: -1 }]
    : [];
}

/** The switches without which the new lines that made a size would not have run. */
async function switchesBehind({ draft, changes }: Situation, size: Size): Promise<Record<string, boolean>> {
  const sites = ancestry(size).flatMap(({ site }) => (site && changes.at(site) ? [site] : []));
  const lines = await Promise.all(sites.slice(0, MOST_SITES).map((site) => draft.nodesOn(site)));
  const tests = lines.flatMap(([node]) => {
    const branch = node?.above("block")?.parent;
    return branch?.type === "if_statement" ? (branch.child("condition")?.text ?? []) : [];
  });
  return Object.fromEntries(
    tests.flatMap((test) => /^(?:\w+\.)*(\w+)$/.exec(test)?.[1] ?? []).map((name) => [name, true]),
  );
}

/** A size that is wrong only with a flag set must stay as it is without the flag. */
function underFlag(settings: Record<string, unknown>, node: PlainNode, text: string): string {
  const scope = node.above("function_definition");
  // An option of the script, such as `args.deep`, can be read anywhere in the file.
  const global = node
    .above("module")
    ?.descendants()
    .filter(({ type, text }) => type === "attribute" && /^(?!self|config|cfg)\w+\.\w+$/.test(text));
  const words = new Set([...(scope?.descendants() ?? []), ...(global ?? [])].map((each) => each.text));
  const flags = Object.entries(settings).flatMap(([name, value]) => {
    const flag = [...words].find((word) => word === name || (/^[\w.]+$/.test(word) && word.endsWith(`.${name}`)));
    return flag && typeof value === "boolean" ? [{ flag, value }] : [];
  });
  const branch = node.above("if_statement", "conditional_expression");
  const [only] = flags.filter(({ flag }) => !branch?.text.includes(flag) && !text.includes(flag));
  if (!only || node.above("parameters")) return text;
  const choice = only.value ? `${text} if ${only.flag} else ${node.text}` : `${node.text} if ${only.flag} else ${text}`;
  return node.parent?.type === "binary_operator" ? `(${choice})` : choice;
}

export async function candidatesFor(situation: Situation, way: Way, other: Size, cost: number): Promise<Candidate[]> {
  const { draft, changes } = situation;
  const ranges = await Promise.all(way.slots.map(({ size }) => draft.range(size.span as NonNullable<Size["span"]>)));
  const [slot] = way.slots as [Slot];
  const { overrides, options } = situation.problem.comparison.build;
  const settings = { ...(await switchesBehind(situation, other)), ...options, ...overrides };
  const known = new Set(ancestry(other).map(({ value }) => value));
  if (slot.size.kind !== "passed") {
    const isCarried = way.slots.every(({ size, wanted }) => changes.turned(size.value, wanted));
    const isExplained =
      !way.isFactor || way.slots.every(({ size, wanted }) => known.has(wanted) && !known.has(size.value));
    const penalty = (isCarried ? 0.7 : isExplained ? 1.2 : way.slots.length > 1 ? 2.2 : 3.5) + way.depth / 100;
    // A value in a configuration file is there to be set, and the code that reads it should stay.
    const bonus = slot.size.kind === "config" && !way.isFactor ? 1.5 : 0;
    const splices = ranges.map((range, index) => ({ ...range, text: String(way.slots[index]?.wanted) }));
    const literal = way.slots.length === 1 && slot.size.span ? await draft.nodeAt(slot.size.span) : undefined;
    if (literal && splices[0]) splices[0].text = underFlag(settings, literal, splices[0].text);
    return [{ splices, cost: cost + penalty - bonus }];
  }
  const node = slot.size.span && (await draft.nodeAt(slot.size.span));
  if (!node || !ranges[0] || dependsOn(slot.size, "input")) return [];
  const wordings = [
    ...(await directionsWording(situation, slot, other)),
    ...wordingsFor(node, slot.size, slot.wanted, other),
  ];
  const range = ranges[0];
  // A parameter is there to be passed, so its caller goes before a global in its place.
  const scope = node.above("function_definition");
  const names = (text: string | undefined): string[] => text?.match(/\w+/g) ?? [];
  const isParameter = names(scope?.child("parameters")?.text).includes(node.text) && node.type === "identifier";
  const bypasses = (text: string): boolean =>
    isParameter && !names(text).some((name) => names(scope?.text).includes(name));
  return wordings.map(({ text, penalty }) => ({
    splices: [{ ...range, text: underFlag(settings, node, text) }],
    cost: cost + penalty + way.depth / 4 + Number(way.isFactor) + 2 * Number(bypasses(text)),
  }));
}
