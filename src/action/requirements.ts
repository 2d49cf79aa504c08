/** Where a project names the packages that its models need, and which of its tools can read that. */
import { parse } from "smol-toml";
import type { Tree } from "../change/tree.ts";
import { ProjectPins } from "../environment/pins.ts";
import { UserError } from "../support/errors.ts";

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
// biome-ignore lint/suspicious/noTemplateCurlyInString: it is for bash.
const INSTALL = 'uv pip install "${wanted[@]}"';
// `uv venv` only warns of a Python that the project does not allow.
const ASK_UV = 'uv run --no-sync --isolated --python "$1" true';
const POETRY = "uvx --with poetry-plugin-export poetry";
// uv refuses a project without a name and a version.
const LIST = `/usr/bin/python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\\n")' > ${LISTED}`;

export interface Requirements {
  /** The file that names them. */
  file?: string;
  /** Shell commands, around the making of an environment for the Python `$1`. Each fails if that Python will not do. */
  before: string[];
  after: string[];
  /** The arguments with which `uv pip install` keeps to the project's versions. */
  declared: string;
  imported: string[];
}

type Lists = Record<string, unknown[]>;

interface Manifest {
  project?: {
    name?: string;
    version?: string;
    dynamic?: string[];
    "requires-python"?: string;
    dependencies?: string[];
    "optional-dependencies"?: Lists;
  };
  "dependency-groups"?: Lists;
  tool?: { poetry?: { dependencies?: object } };
}

async function manifestOf(tree: Tree): Promise<Manifest> {
  const text = (await tree.text("pyproject.toml")) ?? "";
  try {
    return parse(text);
  } catch (error) {
    throw new UserError(`pyproject.toml is not valid TOML: ${(error as Error).message.split("\n")[0]}`);
  }
}

/** The extras and groups that hold the imported frameworks. One for each, since those for CPU and CUDA conflict. */
function optionsFor(imported: readonly string[], { project, "dependency-groups": groups }: Manifest): string {
  const holds = (list: readonly unknown[], name: string): boolean =>
    list.some((line) => new RegExp(`^${name}(-cpu)?(?![\\w.-])`, "i").test(String(line)));
  const optional = [
    ...Object.entries(project?.["optional-dependencies"] ?? {}).map(([name, list]) => ({ kind: "extra", name, list })),
    ...Object.entries(groups ?? {}).map(([name, list]) => ({ kind: "group", name, list })),
  ]
    .filter(({ name }) => /^\w[\w.-]*$/.test(name))
    .toSorted((a, b) => Number(b.name.includes("cpu")) - Number(a.name.includes("cpu")));
  const taken: unknown[] = [...(project?.dependencies ?? [])];
  return imported
    .map((framework) => {
      const option = holds(taken, framework) ? undefined : optional.find(({ list }) => holds(list, framework));
      taken.push(...(option?.list ?? []));
      return option ? ` --${option.kind} ${option.name}` : "";
    })
    .join("");
}

async function declaredIn(tree: Tree, imported: readonly string[]): Promise<Omit<Requirements, "imported">> {
  const manifest = await manifestOf(tree);
  const { project = {}, tool } = manifest;
  const isValid = Boolean(project.name && (project.version || project.dynamic?.includes("version")));
  const options = optionsFor(imported, manifest);
  const hasList = Boolean(project.dependencies?.length || options);
  const before = isValid && project["requires-python"] ? [ASK_UV] : [];
  const from = (file: string, declared: string, ...first: string[]) => ({
    file,
    before,
    after: [...first, INSTALL],
    declared,
  });

  if (tree.has("uv.lock") && (hasList || !tree.has("requirements.txt"))) {
    const sync = `uv sync --frozen --all-packages --no-install-workspace --python "$1"${options}`;
    const after = [sync, `uv pip freeze --exclude-editable > ${LISTED}`];
    return { file: "uv.lock", before: [], after, declared: `-c ${LISTED}` };
  }
  if (tree.has("requirements.txt")) return from("requirements.txt", "-r requirements.txt");
  if (tree.has("poetry.lock") || tool?.poetry?.dependencies) {
    // For a Python that the project does not allow, the export would install nothing and succeed.
    const steps = [`${POETRY} run true`, `{ [ -f poetry.lock ] || ${POETRY} lock; }`];
    return from("pyproject.toml", `-r ${LISTED}`, ...steps, `${POETRY} export --without-hashes --output ${LISTED}`);
  }
  if (isValid && (hasList || project.dynamic?.includes("dependencies"))) {
    return from("pyproject.toml", `-r pyproject.toml${options}`);
  }
  if (project.dependencies?.length) return from("pyproject.toml", `-r ${LISTED}`, LIST);
  const pins = new ProjectPins(tree);
  for (const file of ["setup.cfg", "setup.py"]) {
    if ((await pins.requirements(file)).length > 0) return from(file, ".");
  }
  return { before, after: [], declared: "" };
}

export async function requirementsOf(tree: Tree): Promise<Requirements> {
  const packages: string[] = [];
  for (const name of IMPORTED) {
    const statement = new RegExp(`^\\s*(import|from) ${name}\\b`, "m");
    for (const path of await tree.mentioning([`import ${name}`, `from ${name}`])) {
      if (!packages.includes(name) && statement.test((await tree.text(path)) ?? "")) packages.push(name);
    }
  }
  // Keras installs no backend, and looks for TensorFlow's unless told otherwise.
  const lacksBackend = packages.includes("keras") && !packages.some((name) => /^(torch|tensorflow|jax)$/.test(name));
  if (lacksBackend) packages.push("tensorflow");
  const declared = await declaredIn(tree, packages);
  return { ...declared, imported: [...(packages.length > 0 || declared.file ? packages : ["torch"]), "numpy"] };
}
