/** Writes the text of a script that needs only the framework and the repository, at whose top it stands. */
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Tree } from "../../change/tree.ts";
import type { Build } from "../protocol.ts";
import { RUNNER } from "../runner-process.ts";
import { expression, keywords, literal, type Recipe } from "./expressions.ts";
import { lawLines, type Varied } from "./law-test.ts";

export const FIRST_LINE = "# Written by dgr-hook --repro, which replaces this file as long as this line is here.";

/** A model to build and call. Inputs named `input0`, `input1`, … are passed by position. */
export interface ModelCall {
  framework: string;
  path: string;
  name: string;
  args: Record<string, Recipe>;
  /** Left out where the model fails to be built. */
  inputs?: Record<string, Recipe>;
  training: boolean;
  /** For a file that trains or downloads when it is imported. */
  definitionsOnly: boolean;
  /** For a model too big to allocate. */
  abstract: boolean;
  backward: boolean;
  checksBatch: boolean;
  /** For a broken law, the script is a pytest test of that name. */
  law?: { name: string; varied: Varied };
}

/** The one function in a file of an adapter, so that the script builds the very inputs that the run did. */
function runnerFunction(path: string): string {
  const source = readFileSync(join(RUNNER, "dgr_runner/adapters", path), "utf8");
  return source.slice(source.search(/^def /m)).trim();
}

/** Each is written out only if the script uses it. Those that use others come first. */
const HELPERS: Record<string, string> = {
  definitions: `def definitions(path):
    """The file's imports, definitions and constants, without the work that it does when it is run."""
    tree = ast.parse(pathlib.Path(path).read_bytes())
    tree.body = [
        node
        for node in tree.body
        if isinstance(node, (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef))
        or (isinstance(node, ast.Assign) and not any(isinstance(part, ast.Call) for part in ast.walk(node)))
    ]
    module = sys.modules["script"] = types.ModuleType("script")
    for node in tree.body:
        with contextlib.suppress(ImportError, NameError):
            exec(compile(ast.Module([node], []), os.path.abspath(path), "exec"), vars(module))
    return module`,
  read_config: `def read_config(path):
    reader = importlib.import_module({"json": "json", "toml": "tomllib"}.get(path.rpartition(".")[2], "yaml"))
    data = (getattr(reader, "safe_load", None) or reader.loads)(pathlib.Path(path).read_text("utf-8-sig"))
    return json.loads(json.dumps(data, default=str), object_hook=Section)`,
  Section: `class Section(dict):
    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]`,
  with_fields: `def with_fields(config, **fields):
    vars(config).update({name: value for name, value in fields.items() if getattr(config, name, None) in (None, -1)})
    return config`,
  main: `def main(result):
    while not isinstance(result, torch.Tensor):
        result = next(part for part in (result.values() if isinstance(result, dict) else result) if part is not None)
    return result`,
  get make_tensor() {
    return runnerFunction("pytorch/making.py");
  },
  get make_array() {
    return runnerFunction("arrays/making.py");
  },
};
const STANDARD = [
  "ast",
  "contextlib",
  "copy",
  "importlib",
  "json",
  "os",
  "pathlib",
  "pkgutil",
  "runpy",
  "sys",
  "types",
];
const LIBRARIES = ["jax", "numpy", "torch"];

/** The file's dotted name, and the folders to import from. */
function placeIn(tree: Tree, path: string): { module: string; folders: string[] } {
  const parts = path.replace(/(\/__init__)?\.py$/, "").split("/");
  const inPackage = (depth: number): boolean => tree.has(`${parts.slice(0, depth).join("/")}/__init__.py`);
  let depth = parts.length - 1;
  while (depth > 0 && inPackage(depth)) depth--;
  // Relative imports need the folders above as packages, which they can be without an `__init__.py`.
  const top = parts[0] === "src" && !inPackage(1) ? 1 : 0;
  const from = depth === parts.length - 1 && parts.every((part) => /^\w+$/.test(part)) ? top : depth;
  const source = tree.paths.some((each) => each.startsWith("src/")) ? ["src"] : [];
  const folders = [parts.slice(0, from).join("/") || ".", ".", ...source, posix.dirname(path)];
  return { module: parts.slice(from).join("."), folders: [...new Set(folders)] };
}

function assemble(about: string, folders: readonly string[], statements: readonly string[]): string {
  let code = [
    "os.chdir(pathlib.Path(__file__).resolve().parent)",
    `sys.path[:0] = map(os.path.abspath, ${literal(folders)})`,
    "",
    ...statements,
  ].join("\n");
  for (const [name, text] of Object.entries(HELPERS)) {
    if (new RegExp(`(?<![\\w."])${name}[()]`).test(code)) code = `${text}\n\n\n${code}`;
  }
  const imports = (names: readonly string[]): string =>
    names
      .filter((name) => new RegExp(`(?<![\\w."])${name}\\.`).test(code))
      .map((name) => `import ${name}\n`)
      .join("");
  const comment = `# ${about.replace(/\p{C}/gu, " ")}`;
  // Python reads an encoding from either of the first two lines, so the repository's text starts on the third.
  return [`${FIRST_LINE}\n#\n${comment}\n`, imports(STANDARD), imports(LIBRARIES), `\n${code}\n`]
    .filter(Boolean)
    .join("\n");
}

function callLines({ framework, inputs = {}, training, backward, checksBatch }: ModelCall): string[] {
  const values = Object.values(inputs).map((recipe) => expression(recipe, framework));
  const positional = Object.keys(inputs).filter((name) => /^input\d*$/.test(name)).length;
  const named = Object.fromEntries(Object.entries(inputs).slice(Math.max(1, positional)));
  const given = ["first", ...values.slice(1, positional), ...keywords(named, framework)].join(", ");
  const calls: Record<string, string[]> = {
    pytorch: [`model.train(${literal(training)})`, `output = model(${given})`],
    keras: [`output = model(${given}, training=${literal(training)})`],
    jax: [
      'if hasattr(model, "init_with_output"):',
      `    output, _ = model.init_with_output(jax.random.key(0), ${given})`,
      "else:",
      `    output = model(${given})`,
    ],
  };
  const main = "output = output[0] if isinstance(output, (tuple, list)) else output";
  return [
    ...(framework === "pytorch" ? ["torch.manual_seed(0)"] : []),
    `first = ${values[0]}`,
    ...(calls[framework] ?? []),
    ...(backward || checksBatch ? [main] : []),
    ...(backward ? ["output.sum().backward()"] : []),
    ...(checksBatch ? ['assert len(output) == len(first), f"{len(output)} rows for a batch of {len(first)}"'] : []),
  ];
}

function testLines({ framework, inputs = {} }: ModelCall, law: NonNullable<ModelCall["law"]>, model: string): string[] {
  const [first, ...others] = Object.values(inputs).map((recipe) => expression(recipe, framework));
  const names = Object.keys(inputs).slice(1);
  const positional = names.filter((name) => /^input\d*$/.test(name)).length;
  const named = names.map((name, index) => `${literal(name)}: ${others[index]}`).slice(positional);
  const test = `test_${law.name.replace(/\W/g, "_")}`;
  const body = [
    "torch.manual_seed(0)",
    `model = ${model}.eval()`,
    "for weight in model.parameters():  # a layer that starts at zero would hide what is behind it",
    "    weight += 0.05 * torch.randn_like(weight)",
    `first, others, named = ${first}, [${others.slice(0, positional).join(", ")}], {${named.join(", ")}}`,
    "",
    "def run(model, first, **more):",
    "    return model(first, *others, **{**named, **more})",
    "",
    ...lawLines(law.varied),
  ];
  const indented = body.map((line) => line && `    ${line}`);
  return [
    "",
    "",
    "@torch.no_grad()",
    `def ${test}():`,
    ...indented,
    "",
    "",
    'if __name__ == "__main__":',
    `    ${test}()`,
  ];
}

export function modelScript(about: string, tree: Tree, call: ModelCall): string {
  const { framework, path, name, args, inputs, definitionsOnly, abstract } = call;
  const { module, folders } = placeIn(tree, path);
  const model = `module.${name}(${keywords(args, framework).join(", ")})`;
  return assemble(about, folders, [
    ...(abstract && framework === "pytorch" ? ['torch.set_default_device("meta")  # shapes without memory'] : []),
    `module = ${definitionsOnly ? `definitions(${literal(path)})` : `importlib.import_module(${literal(module)})`}`,
    ...(call.law
      ? testLines(call, call.law, model)
      : [
          `model = ${model}`,
          ...(inputs && Object.keys(inputs).length > 0 ? callLines(call) : []),
          'print("It works.")',
        ]),
  ]);
}

/** Calls the user's harness, and then its model with its batch. */
export function harnessScript(about: string, tree: Tree, { path, name }: { path: string; name: string }): string {
  return assemble(about, placeIn(tree, path).folders, [
    `model, batch = runpy.run_path(os.path.abspath(${literal(path)}))[${literal(name)}]()`,
    "model(**batch) if type(batch) is dict else model(*batch) if type(batch) is tuple else model(batch)",
    'print("It works.")',
  ]);
}

/** Runs one of the repository's own tests, or one of its scripts with the options that were set. */
export function entryScript(
  about: string,
  tree: Tree,
  { path, test, options = {}, hydra = [] }: Pick<Build, "path" | "test" | "options" | "hydra">,
): string {
  const folders = [...new Set([posix.dirname(path), ...placeIn(tree, path).folders])];
  const words = Object.entries(options).flatMap(([name, value]) => [
    `--${name.replaceAll("_", "-")}`,
    ...(typeof value === "boolean" ? [] : [String(value)]),
  ]);
  const [owner, method] = test?.split(/::|\./) ?? [];
  const names = `runpy.run_path(os.path.abspath(${literal(path)})${test ? "" : ', run_name="__main__"'})`;
  const statements = test
    ? [`${names}[${literal(owner)}]()${method ? `.${method}()` : ""}`]
    : [`sys.argv = ${literal([path, ...words, ...hydra])}`, names];
  return assemble(about, folders, [...statements, 'print("It works.")']);
}
