import { execFileSync } from "node:child_process";
import { cluesTo, isDataPath, Mentions } from "../source/data-files.ts";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";

const FRAMEWORKS = "torch|keras|tensorflow|jax|flax|lightning|transformers|timm|numpy|optax";
const NAMING_FILES = ["py", "ipynb", "yaml", "yml", "json", "toml", "cfg", "ini", "gin"].map((ext) => `:/*.${ext}`);
const MOST_DATA_FILES = 50;
const NO_MATCH = 1;

/** git's exit status and output. Called directly: most commits end here, and simple-git takes longer to load than git to run. */
function git(args: string[]): { status: number | null; output: string } {
  try {
    const env = { ...process.env, GIT_NO_LAZY_FETCH: "1" };
    return {
      status: 0,
      output: execFileSync("git", args, { env, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] }),
    };
  } catch (error) {
    return { status: (error as { status: number | null }).status, output: "" };
  }
}

function mayBeNamed(paths: readonly string[]): boolean {
  if (paths.length === 0 || paths.length > MOST_DATA_FILES) return paths.length > 0;
  const clues = cluesTo(paths).flatMap((clue) => ["-e", clue]);
  const options = ["--cached", "-h", "-F", "--text", "--no-color", "--no-line-number", "--no-column"];
  const { status, output } = git(["grep", ...options, ...clues, "--", ...NAMING_FILES]);
  if (status !== 0) return status !== NO_MATCH;
  const mentions = new Mentions<true>();
  // A notebook holds each line of code as a string of JSON.
  for (const line of output.split("\n")) {
    for (const form of [line, line.replace(/^\s*"|(\\n)?",?$|\\(?=")/g, "")]) mentions.read(form, true, true);
  }
  return paths.some((path) => mentions.of(path).length > 0);
}

export const NOTHING_STAGED = "nothing is staged, so nothing was checked; `dgr-hook --base HEAD` checks the work tree";

/** "irrelevant" only if it is plain that nothing staged can matter. Any doubt or failure is left to the full reading. */
export function glanceAtIndex(): "empty" | "irrelevant" | "unknown" {
  const { status, output } = git(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"]);
  const paths = output.split("\0");
  if (status !== 0 || paths.some((path) => isPythonPath(path) || /(^|\/)(dgr|pyproject)\.toml$/.test(path)))
    return "unknown";
  if (output === "") return "empty";
  if (!paths.some(isConfigPath) && !mayBeNamed(paths.filter((path) => path && isDataPath(path)))) return "irrelevant";
  const search = git(["grep", "--cached", "--quiet", "-E", FRAMEWORKS, "--", ":/*.py", ":/*.ipynb"]);
  return search.status === NO_MATCH ? "irrelevant" : "unknown";
}
