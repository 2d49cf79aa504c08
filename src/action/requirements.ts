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
// `pip install .` would need a project that can be built.
const LIST = `python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\\n")' > ${LISTED}`;

export interface Requirements {
  /** The file that names them. */
  file?: string;
  /** Shell commands. The last is pip's. */
  commands: string[];
}

async function hasDependencies(tree: Tree): Promise<boolean> {
  const { project } = parse((await tree.text("pyproject.toml")) ?? "") as { project?: { dependencies?: unknown } };
  return Array.isArray(project?.dependencies);
}

async function declared(tree: Tree): Promise<{ file?: string; before?: string; words: string[] }> {
  if (tree.has("requirements.txt")) return { file: "requirements.txt", words: ["-r requirements.txt"] };
  const pins = new ProjectPins(tree);
  for (const file of ["pyproject.toml", "setup.cfg", "setup.py"]) {
    if ((await pins.requirements(file)).length === 0) continue;
    if (file !== "pyproject.toml" || /^\[tool\.poetry\.dependencies/m.test((await tree.text(file)) ?? ""))
      return { file, words: ["."] };
    if (await hasDependencies(tree)) return { file, before: LIST, words: [`-r ${LISTED}`] };
  }
  return { words: [] };
}

export async function requirementsOf(tree: Tree): Promise<Requirements> {
  const { file, before, words } = await declared(tree);
  const packages: string[] = [];
  for (const name of IMPORTED) {
    const statement = new RegExp(`^\\s*(import|from) ${name}\\b`, "m");
    for (const path of await tree.mentioning([`import ${name}`, `from ${name}`])) {
      if (!packages.includes(name) && statement.test((await tree.text(path)) ?? "")) packages.push(name);
    }
  }
  const named = packages.length > 0 || file ? packages : ["torch"];
  // As an extra index it serves torch, without the GPU's libraries, and PyPI still serves the rest.
  const pip = ["pip install", ...words, ...named, "numpy --extra-index-url https://download.pytorch.org/whl/cpu"];
  return { file, commands: [...(before ? [before] : []), pip.join(" ")] };
}
