/** Settings that do nothing. A slip in one would otherwise turn a check off without a word. */
import { posix } from "node:path";
import type { Tree } from "../change/tree.ts";
import type { SkippedCheck } from "../finding/report.ts";
import { matcher } from "./scope.ts";
import type { Settings } from "./settings.ts";

const NEAR_MISS = /^\.?dgr([-_]?hook)?\.(toml|ya?ml|json)$/;
const OUR_TABLE = /^[ \t]*\[[ \t]*((?:tool\.)?["']?dgr(?:[-_]?hook)?["']?)[ \t]*[\].]/gim;

async function unread(tree: Tree, changed: readonly string[]): Promise<string[]> {
  const tables = [...((await tree.text("pyproject.toml")) ?? "").matchAll(OUR_TABLE)].map(([, name = ""]) => name);
  const governs = (folder: string): boolean => folder === "." || changed.some((path) => path.startsWith(`${folder}/`));
  const files = tree.paths.filter(
    (path) => path.includes("dgr") && path !== "dgr.toml" && NEAR_MISS.test(posix.basename(path)),
  );
  return [
    ...[...new Set(tables)].flatMap((name) => {
      const why =
        name.replace(/["']/g, "") !== "tool.dgr" ? "the table's name is `[tool.dgr]`" : "dgr.toml takes its place";
      const isRead = name.replace(/["']/g, "") === "tool.dgr" && !tree.has("dgr.toml");
      return isRead ? [] : [`\`[${name}]\` in pyproject.toml is not read: ${why}`];
    }),
    ...files
      .filter((path) => governs(posix.dirname(path)))
      .map((path) => `${path} is not read: settings go in dgr.toml at the top of the repository`),
  ];
}

async function absence(tree: Tree, { path, name }: { path: string; name: string }): Promise<string | undefined> {
  if (!tree.has(path)) return tree.absent?.paths.has(path) ? undefined : `there is no file ${path}`;
  const defined =
    (await tree.text(path))?.matchAll(/^[ \t]*(?:(?:class|def)[ \t]+([^\s(:[]+)|([^\s=]+)[ \t]*=)/gm) ?? [];
  const isDefined = [...defined].some(([, declared, assigned]) => (declared ?? assigned) === name);
  return isDefined ? undefined : `${path} defines no \`${name}\``;
}

/** A pattern may match in `before` alone, since the change that deletes a folder may leave the settings for later. */
export async function idleSettings(
  { include, exclude, models }: Settings,
  tree: Tree,
  { before = [], changed = [] }: { before?: readonly string[]; changed?: readonly string[] } = {},
): Promise<SkippedCheck[]> {
  const reasons = await unread(tree, changed);
  for (const [key, patterns] of Object.entries({ include, exclude })) {
    for (const pattern of patterns) {
      const matches = matcher([pattern]);
      if (![tree.paths, before, [...(tree.absent?.paths ?? [])]].some((paths) => paths.some(matches)))
        reasons.push(`\`${pattern}\` in \`${key}\` matches no file`);
    }
  }
  for (const model of models) {
    const why = (await absence(tree, model)) ?? (model.harness && (await absence(tree, model.harness)));
    if (why) reasons.push(`\`[models."${model.path}:${model.name}"]\` has no effect: ${why}`);
  }
  return reasons.map((reason) => ({ check: "a setting", reason }));
}
