import { verifyApis } from "../../api/verify.ts";
import { changeBetween } from "../../change/change-between.ts";
import type { Tree } from "../../change/tree.ts";
import type { Draft } from "../draft.ts";

/** The first API that a patch makes up or misuses, by the same check that a person's change gets. */
export async function apiFaultIn(
  draft: Draft,
  head: Tree,
  installed: ReadonlyMap<string, string> | undefined,
): Promise<string | undefined> {
  const patched: Tree = { ...head, text: async (path) => draft.patch.get(path) ?? head.text(path) };
  const paths = [...draft.patch.keys()].map((path) => ({ path }));
  const { findings = [] } = await verifyApis(await changeBetween(head, patched, paths), { installed });
  return findings.find(({ severity }) => severity !== "note")?.message;
}
