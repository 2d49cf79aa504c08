import { posix } from "node:path";
import type { Change, FileChange } from "../change/change.ts";
import type { ProjectPins } from "../environment/pins.ts";
import { pinFormatOf } from "../environment/pins-formats.ts";
import { isPythonPath } from "../python/module-paths.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { isInstalledPath } from "../source/file-kinds.ts";
import { hunksAround } from "../source/hunks.ts";
import { holdsWordOf } from "../support/text-search.ts";
import type { Project } from "../values/project.ts";
import { pinOf } from "./targets.ts";

const MOST_DEPENDENTS = 30;
const IMPORT_LINE = /^[ \t]*(from|import)\b.*/gm;
const SIZED_LAYER = /MultiheadAttention|Transformer\w*Layer|GroupNorm|groups\s*=/;

/** For each library whose pin the change moves, a line that says so. */
export async function movedPins(
  change: Change,
  libraries: readonly string[],
  base: ProjectPins,
  head: ProjectPins,
): Promise<Map<string, string>> {
  const moved = new Map<string, string>();
  for (const { path } of change.everything ? [] : change.files) {
    const folder = pinFormatOf(path)?.folder;
    if (folder === undefined) continue;
    const [before, after] = await Promise.all([base.in(folder), head.in(folder)]);
    for (const library of libraries) {
      const [was, is] = [pinOf(before, library), pinOf(after, library)];
      if (!was || `${was.specifiers}` === `${is?.specifiers}`) continue;
      moved.set(
        library,
        `this change moves ${library} from ${was.specifiers.join(" or ")} to ${is?.specifiers.join(" or ") ?? "any version"} in ${is?.path ?? path}`,
      );
    }
  }
  return moved;
}

/** The top-level names whose constants, imports or defaults a change edits: other files can break through those. */
async function editedExports(project: Project, { path, hunks, status }: FileChange): Promise<string[]> {
  const file = status === "modified" ? await project.file(path) : undefined;
  if (!file) return [];
  const isEdited = ({ line, endLine }: PlainNode): boolean =>
    hunksAround(hunks, line, endLine).some(({ headCount }) => headCount > 0);
  const passesSizes = SIZED_LAYER.test(file.text);
  const affectsCallers = (node: PlainNode): boolean => {
    if (node.type === "function_definition") {
      const parameters = node.child("parameters") ?? node;
      const isBuilder = passesSizes && node.child("name")?.text === "__init__";
      return isBuilder ? isEdited(node) : parameters.children.some((each) => each.child("value") && isEdited(each));
    }
    if (node.type !== "class_definition") return isEdited(node);
    return (
      isEdited(node) &&
      (node.child("body")?.children ?? []).some((each) => each.type !== "decorated_definition" && affectsCallers(each))
    );
  };
  // An import that the file itself uses is checked there.
  const isExported = (name: string): boolean => path.endsWith("__init__.py") || file.text.split(name).length === 2;
  const bindings = file.scopes.allIn(file.root).filter(({ kind, name }) => kind !== "import" || isExported(name));
  return bindings.filter(({ node }) => affectsCallers(node)).map(({ name }) => name);
}

/** Where a change can cause a fault: the files that it edits, those that use what it edits, or after a moved pin all. */
export async function filesInReach(change: Change, project: Project, movesPin: boolean): Promise<string[]> {
  const edited = change.files.filter(({ path, status }) => status !== "deleted" && isPythonPath(path));
  const paths = new Set(edited.map(({ path }) => path));
  if (change.everything) return [...paths];
  const dependents: string[] = [];
  for (const file of edited.slice(0, MOST_DEPENDENTS)) {
    const names = await editedExports(project, file);
    const module = posix.basename(file.path.replace(/\/__init__\.py$/, ""), ".py");
    const namesAny = holdsWordOf([module, ...names]);
    const mentioning = (await change.head.mentioning(names)).filter((path) => !paths.has(path));
    for (const path of mentioning.slice(0, 10 * MOST_DEPENDENTS)) {
      if ((await change.head.text(path))?.match(IMPORT_LINE)?.some(namesAny)) dependents.push(path);
    }
  }
  const users = movesPin ? change.head.paths.filter(isPythonPath) : [];
  const others = [...dependents.slice(0, MOST_DEPENDENTS), ...users].filter((path) => !isInstalledPath(path));
  return [...new Set([...paths, ...others])];
}
