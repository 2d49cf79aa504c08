/** The models whose harness, a function of the user's, is itself affected by a change. */
import type { ModelSetting } from "../config/settings.ts";
import type { Definition } from "./outline.ts";
import type { ProjectIndex } from "./project-index.ts";

export function isHarness({ path, name }: Definition, settings: readonly ModelSetting[]): boolean {
  return settings.some(({ harness }) => harness?.path === path && harness.name === name);
}

/** Each such model with its harness. A model that its file does not define is known only by that function. */
export async function modelsOfHarnesses(
  affected: readonly Definition[],
  settings: readonly ModelSetting[],
  index: ProjectIndex,
): Promise<{ model: Definition; harness: Definition }[]> {
  const found = [];
  for (const setting of settings) {
    const { path, name } = setting;
    const harness = affected.find((definition) => isHarness(definition, [setting]));
    const defined = harness && (await index.lookUp(path, { name, isImported: false }));
    if (harness) found.push({ model: defined ?? { ...harness, path, name }, harness });
  }
  return found;
}
