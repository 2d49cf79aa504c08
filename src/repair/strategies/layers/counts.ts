/** Words a count by the constant from which the change took it, as `WIDTH` or `len(CLASSES)`. */
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { FileSplice, Situation } from "../../strategy.ts";
import { appended, replace } from "../../syntax.ts";

/** The constants that the change edited and that now give the count, as `NAME` or `len(NAME)`. */
async function constantsFor({ changes, draft }: Situation, count: number) {
  const found = new Map<PlainNode, { path: string; name: string; text: string }>();
  for (const line of [...changes.lines, ...changes.removed].slice(0, 60)) {
    const assignment = (await draft.nodesOn(line)).find(({ type }) => type === "assignment");
    const [name, value] = [assignment?.child("left")?.text ?? "", assignment?.child("right")];
    if (!assignment || !value || assignment.above("block") || !/^\w+$/.test(name)) continue;
    const isCounted = /^(list|tuple|dictionary|set)$/.test(value.type) && value.children.length === count;
    if (isCounted || value.text === String(count))
      found.set(assignment, { path: line.path, name, text: isCounted ? `len(${name})` : name });
  }
  return [...found.values()];
}

/** The edits that let a file name another's constant; nothing unless it already imports names from there. */
function importing(path: string, module: PlainNode, from: string, name: string): FileSplice[] | undefined {
  if (path === from) return [];
  const stem = from.replace(/^.*\/|\.py$/g, "");
  const statement = module.children.find(
    (node) => node.type === "import_from_statement" && node.child("module_name")?.text.split(".").at(-1) === stem,
  );
  if (!statement) return undefined;
  return statement.children.some(({ text }) => text === name || text === "*") ? [] : [appended(path, statement, name)];
}

/** Each way to put such a constant in the place of a number, with the import that it needs. */
export async function countingEdits(
  situation: Situation,
  path: string,
  number: PlainNode,
  count: number,
): Promise<FileSplice[][]> {
  const module = number.above("module") as PlainNode;
  return (await constantsFor(situation, count)).flatMap((constant) => {
    const imports = importing(path, module, constant.path, constant.name);
    return imports ? [[...imports, replace(path, number, constant.text)]] : [];
  });
}
