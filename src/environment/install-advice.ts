/** The command that puts a package into an environment, with the tool that manages it. */
import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { parse } from "smol-toml";
import { shellWord } from "../support/shell.ts";
import type { Interpreter } from "./interpreter.ts";
import { textOf } from "./site-packages.ts";

/** Well-known packages that are imported under another name. */
const DISTRIBUTIONS = new Map(
  Object.entries({
    absl: "absl-py",
    attr: "attrs",
    Bio: "biopython",
    bs4: "beautifulsoup4",
    cv2: "opencv-python",
    dotenv: "python-dotenv",
    faiss: "faiss-cpu",
    hydra: "hydra-core",
    open_clip: "open-clip-torch",
    ot: "pot",
    PIL: "pillow",
    pywt: "pywavelets",
    skimage: "scikit-image",
    sklearn: "scikit-learn",
    whisper: "openai-whisper",
    yaml: "pyyaml",
  }),
);

export function distributionOf(module: string): string {
  return DISTRIBUTIONS.get(module) ?? module.replaceAll("_", "-");
}

/** uv's lock also holds the extras and groups that a plain `uv sync` leaves out. */
function selectionOf(project: string, name: string): string {
  type Lists = Record<string, unknown[]>;
  let settings: {
    project?: { dependencies?: unknown[]; "optional-dependencies"?: Lists };
    "dependency-groups"?: Lists;
  };
  try {
    settings = parse(textOf(join(project, "pyproject.toml")));
  } catch {
    return "";
  }
  const names = (list: unknown): boolean =>
    Array.isArray(list) && list.some((each) => /[\w.-]+/.exec(String(each))?.[0].toLowerCase() === name.toLowerCase());
  const [extra, group] = [settings.project?.["optional-dependencies"], settings["dependency-groups"]].map(
    (lists = {}) => Object.keys(lists).find((key) => names(lists[key])),
  );
  if (names(settings.project?.dependencies)) return "";
  return extra ? ` --extra ${shellWord(extra)}` : group ? ` --group ${shellWord(group)}` : "";
}

function installCommand({ path, project }: Interpreter, name: string): string {
  const [prefix, word] = [dirname(dirname(path)), shellWord(name)];
  const manage = (lock: string, sync: string, add: string): string | undefined => {
    const locked = project && textOf(join(project, lock));
    if (!locked) return undefined;
    return locked.includes(`\nname = "${name.toLowerCase()}"`) ? sync : `${add} ${word}`;
  };
  if (project && path.startsWith(join(project, ".pixi") + sep)) return `pixi add --pypi ${word}`;
  const isUvWithoutPip = /^uv *=/m.test(textOf(join(prefix, "pyvenv.cfg"))) && !existsSync(join(dirname(path), "pip"));
  return (
    manage("uv.lock", `uv sync --inexact${project ? selectionOf(project, name) : ""}`, "uv add") ??
    manage("poetry.lock", "poetry install", "poetry add") ??
    (isUvWithoutPip
      ? `uv pip install --python ${shellWord(path)} ${word}`
      : `${shellWord(path)} -m pip install ${word}`)
  );
}

export function installAdvice(interpreter: Interpreter, distribution: string): string {
  return `to install it: \`${installCommand(interpreter, distribution)}\``;
}

export function lacksFramework(interpreter: Interpreter, distribution: string): string {
  return `${interpreter.path} has no ${distribution}; pass --python PATH, or ${installAdvice(interpreter, distribution)}`;
}
