/** From a line whose result differs, back along the names that it reads, to a changed line that sets one. */
import type { Change } from "../../change/change.ts";
import { calledName } from "../../python/call-arguments.ts";
import { type PlainNode, parsePlain } from "../../python/plain-tree.ts";
import type { Piece } from "../../python/row-diff.ts";
import type { Row } from "../../python/rows.ts";
import { nodesOnLine, statementOf } from "../../python/statements.ts";
import { isPythonPath } from "../../source/file-kinds.ts";
import type { Site } from "../../trace/protocol.ts";
import type { ChangedLine, ChangedLines } from "../changed-lines.ts";

const NAME = /^"?[A-Za-z_]\w*"?$/;
const MOST_STEPS = 5;
const MOST_FILES = 20;
const PARTS: Record<string, [target: string, value: string]> = {
  assignment: ["left", "right"],
  augmented_assignment: ["left", "right"],
  for_statement: ["left", "right"],
  pair: ["key", "value"],
  keyword_argument: ["name", "value"],
  default_parameter: ["name", "value"],
  typed_default_parameter: ["name", "value"],
  function_definition: ["name", "body"],
};

interface Setter {
  names: string[];
  value: PlainNode;
}

const wordsIn = (node?: PlainNode): string[] =>
  node?.text.match(/[A-Za-z_]\w*/g)?.filter((word) => word !== "self") ?? [];

function settersIn(module: PlainNode): Setter[] {
  const written = Object.entries(PARTS).flatMap(([type, parts]) =>
    module.find(type).map((node) => parts.map((part) => node.child(part))),
  );
  const registered = module.find("call").filter((call) => calledName(call).startsWith("register_"));
  return [...written, ...registered.map((call) => call.child("arguments")?.children ?? [])].flatMap(
    ([target, value]) => (value ? [{ names: wordsIn(target), value }] : []),
  );
}

const known = new WeakMap<ChangedLines, ChangedLine[]>();

export function editsIn(changes: ChangedLines): ChangedLine[] {
  const edits = known.get(changes) ?? withoutRenamings(changes.lines);
  known.set(changes, edits);
  return edits;
}

type Swap = Pick<Piece, "old" | "text">;

const isOfNames = ({ old, text }: Swap): boolean => NAME.test(old) && NAME.test(text);

/** A row with most of its names replaced passes for new. What it replaces has the same form, word for word. */
function swapsIn({ old, pieces, row, hunk }: ChangedLine): Swap[] {
  const swapsFrom = ({ tokens }: Row): Swap[] =>
    row.tokens.flatMap(({ word }, at) =>
      tokens[at]?.word === word ? [] : [{ old: tokens[at]?.word ?? "", text: word }],
    );
  const candidates = old === undefined ? hunk.removed.filter(({ old }) => old.tokens.length === row.tokens.length) : [];
  return candidates.map(({ old }) => swapsFrom(old)).find((swaps) => swaps.every(isOfNames)) ?? pieces;
}

/** The changed lines that do more than take part in a renaming, which shows in several places of a file. */
function withoutRenamings(lines: readonly ChangedLine[]): ChangedLine[] {
  return lines.filter((line) => {
    const isOther = ({ path, row }: ChangedLine): boolean => path === line.path && row !== line.row;
    const isRenaming = ({ old, text }: Swap): boolean =>
      isOfNames({ old, text }) &&
      lines
        .filter(isOther)
        .some((other) =>
          other.old === undefined
            ? other.text.split("=")[0]?.split(/\W/).includes(text) && !other.text.split(/\W/).includes(old)
            : other.pieces.some((piece) => piece.old === old && piece.text === text),
        );
    return !swapsIn(line).every(isRenaming);
  });
}

/** Names are followed whatever their scope, so this only chooses among lines that are known to have changed. */
export async function sourceOf(
  sites: readonly Site[],
  change: Change,
  changes: ChangedLines,
  edits: readonly ChangedLine[],
): Promise<Site | undefined> {
  const paths = [...new Set([...sites, ...edits].map(({ path }) => path))].filter(isPythonPath).slice(0, MOST_FILES);
  const modules = await Promise.all(paths.map(async (path) => parsePlain(path, (await change.head.text(path)) ?? "")));
  const setters = modules.flatMap((module) => (module ? settersIn(module) : []));
  const statementAt = ({ path, line }: Site): PlainNode | undefined => {
    const module = modules[paths.indexOf(path)];
    const node = module && nodesOnLine(module, line).at(-1);
    return node && statementOf(node);
  };

  const read = new Set(sites.flatMap((site) => wordsIn(statementAt(site))));
  for (let step = 0; step < MOST_STEPS; step++) {
    const found = setters.filter(({ names }) => names.some((name) => read.has(name)));
    // A value is a likelier source than a whole function, and a number than a name.
    const distance = ({ value }: Setter): number => (value.is("block") ? 2 : Number(wordsIn(value).length > 0));
    const lines = found.toSorted((a, b) => distance(a) - distance(b)).flatMap(({ value }) => changes.within(value));
    const edit = lines.find(({ line }) => edits.includes(line));
    if (edit) return edit.line;
    for (const word of found.flatMap(({ value }) => (value.is("block") ? [] : wordsIn(value)))) read.add(word);
  }
  return undefined;
}
