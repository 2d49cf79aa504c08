import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Tree } from "../change/tree.ts";
import { decodeText } from "../source/text.ts";
import { userSettingsFile } from "../support/locations.ts";
import { BASELINE_PATH, parseBaseline } from "./baseline.ts";
import type { Configuration } from "./schema.ts";
import { DEFAULT_SETTINGS, type LlmWishes, type Settings } from "./settings.ts";

const SOURCES = [
  { path: "dgr.toml", section: [], mention: /^/ },
  { path: "pyproject.toml", section: ["tool", "dgr"], mention: /^[[ \t"']*(tool[. "']+)?dgr["' \t]*[\].=]/m },
];

function definitionAt(key: string): { path: string; name: string } {
  const colon = key.lastIndexOf(":");
  return { path: key.slice(0, colon).replace(/^\.\//, ""), name: key.slice(colon + 1) };
}

const validator = () => Promise.all([import("./parse-configuration.ts"), import("./schema.ts")]);

function wishesOf({ url, "key-variable": keyVariable, ...rest }: NonNullable<Configuration["llm"]>): LlmWishes {
  return { ...rest, baseUrl: url, keyVariable };
}

function withDefaults({
  include = [],
  exclude = [],
  limits,
  severity = {},
  models = {},
  llm,
}: Configuration): Settings {
  return {
    include,
    exclude,
    limits: {
      seconds: limits?.seconds ?? DEFAULT_SETTINGS.limits.seconds,
      memoryMb: limits?.["memory-mb"] ?? DEFAULT_SETTINGS.limits.memoryMb,
      hookSeconds: limits?.["hook-seconds"],
      runSeconds: limits?.["run-seconds"],
    },
    severity,
    models: Object.entries(models).map(([key, { harness, ...model }]) => ({
      ...definitionAt(key),
      ...model,
      ...(harness && { harness: definitionAt(harness) }),
    })),
    ...(llm && { llm: wishesOf(llm) }),
  };
}

/** The settings of `dgr.toml`, else of `[tool.dgr]` in `pyproject.toml`, else the defaults. */
export async function loadConfiguration(tree: Pick<Tree, "text">): Promise<Settings> {
  for (const { path, section, mention } of SOURCES) {
    const text = await tree.text(path);
    if (text === undefined || !mention.test(text)) continue;
    // Most projects have no configuration, and need not wait for the validator to load.
    const [{ parseTable }, { configurationSchema }] = await validator();
    const configuration = parseTable(configurationSchema, path, text, section);
    if (configuration) return withDefaults(configuration);
  }
  return DEFAULT_SETTINGS;
}

/** The configuration and the baseline. */
export async function loadSettings(tree: Pick<Tree, "text">): Promise<Settings> {
  const [settings, baseline] = await Promise.all([loadConfiguration(tree), tree.text(BASELINE_PATH)]);
  return baseline === undefined ? settings : { ...settings, baseline: parseBaseline(baseline) };
}

/** The language model in the user's own settings. Its command starts beside them, where no repository has a say. */
export async function loadUsersModel(): Promise<LlmWishes | undefined> {
  const file = userSettingsFile();
  const text = await savedFiles("").text(file);
  if (text === undefined) return undefined;
  const [{ parseTable }, { userSettingsSchema }] = await validator();
  const llm = parseTable(userSettingsSchema, file, text, [])?.llm;
  return llm && { ...wishesOf(llm), commandFolder: dirname(file) };
}

/** A checkout as it is saved, so that an edit to the settings counts before it is staged. */
export function savedFiles(root: string): Pick<Tree, "text"> {
  return { text: (path) => readFile(join(root, path)).then(decodeText, () => undefined) };
}
