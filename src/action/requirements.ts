/** How a hosted runner gets the packages that a project's models need. */
import { parse } from "smol-toml";
import type { Tree } from "../change/tree.ts";
import { ProjectPins } from "../environment/pins.ts";

/** Many projects leave their framework out of their requirements, or list it only for conda. */
const IMPORTED = [
  "torch",
  "torchvision",
  "tensorflow",
  "keras",
  "jax",
  "flax",
  "optax",
  "lightning",
  "transformers",
  "timm",
];
const LISTED = '"$RUNNER_TEMP/requirements.txt"';
// As an extra index it serves torch, without the GPU's libraries, and PyPI still serves the rest.
const pip = (words: string): string => `pip install ${words} --extra-index-url https://download.pytorch.org/whl/cpu`;
// `pip install .` would need a project that can be built. The job's own Python may be older than tomllib.
const EXPORT = `pipx install poetry && pipx inject poetry poetry-plugin-export && { [ -f poetry.lock ] || poetry lock; } && poetry export --without-hashes --output ${LISTED}`;
const LIST = `/usr/bin/python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\\n")' > ${LISTED}`;

export interface Requirements {
  /** The file that names them. */
  file?: string;
  /** Shell commands. */
  commands: string[];
  /** The version to install them for. */
  python: string;
}

async function hasDependencies(tree: Tree): Promise<boolean> {
  const { project } = parse((await tree.text("pyproject.toml")) ?? "") as { project?: { dependencies?: unknown } };
  return Array.isArray(project?.dependencies);
}

async function declared(tree: Tree): Promise<{ file?: string; commands: string[] }> {
  if (tree.has("requirements.txt")) return { file: "requirements.txt", commands: [pip("-r requirements.txt")] };
  const pins = new ProjectPins(tree);
  for (const file of ["pyproject.toml", "setup.cfg", "setup.py"]) {
    if ((await pins.requirements(file)).length === 0) continue;
    if (file !== "pyproject.toml") return { file, commands: [pip(".")] };
    const isPoetry = /^\[tool\.poetry\.dependencies/m.test((await tree.text(file)) ?? "");
    if (isPoetry || (await hasDependencies(tree)))
      return { file, commands: [isPoetry ? EXPORT : LIST, pip(`-r ${LISTED}`)] };
  }
  return { commands: [] };
}

/** torch has wheels for Python 3.11 from 2.0 on, and for 3.12 from 2.2. */
async function pythonFor(tree: Tree, file = ""): Promise<string> {
  const [named] = /\b3\.\d+/.exec((await tree.text(".python-version")) ?? "") ?? [];
  const [, major, minor] = /\btorch\s*(?:==|~=|=\s*"~?)\s*(\d+)\.(\d+)/.exec((await tree.text(file)) ?? "") ?? [];
  return named ?? (major === "1" ? "3.10" : major === "2" && Number(minor) < 2 ? "3.11" : "3.12");
}

export async function requirementsOf(tree: Tree): Promise<Requirements> {
  const { file, commands } = await declared(tree);
  const packages: string[] = [];
  for (const name of IMPORTED) {
    const statement = new RegExp(`^\\s*(import|from) ${name}\\b`, "m");
    for (const path of await tree.mentioning([`import ${name}`, `from ${name}`])) {
      if (!packages.includes(name) && statement.test((await tree.text(path)) ?? "")) packages.push(name);
    }
  }
  // Keras installs no backend, and looks for TensorFlow's unless told otherwise.
  const lacksBackend = packages.includes("keras") && !packages.some((name) => /^(torch|tensorflow|jax)$/.test(name));
  const named = packages.length > 0 || file ? [...packages, ...(lacksBackend ? ["tensorflow"] : [])] : ["torch"];
  // In a command of their own, since a file with hashes refuses any package beside it.
  return { file, commands: [...commands, pip([...named, "numpy"].join(" "))], python: await pythonFor(tree, file) };
}
