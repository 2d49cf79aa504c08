import { execFileSync } from "node:child_process";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";

const FRAMEWORKS = "torch|keras|tensorflow|jax|flax|lightning|transformers|timm|numpy|optax";

/** git's exit status and output. Called directly: most commits end here, and simple-git takes longer to load than git to run. */
function git(args: string[]): { status: number | null; output: string } {
  try {
    return { status: 0, output: execFileSync("git", args, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] }) };
  } catch (error) {
    return { status: (error as { status: number | null }).status, output: "" };
  }
}

/** True only if it is plain that nothing staged can matter. Any doubt or failure is left to the full reading. */
export function nothingStagedMatters(): boolean {
  const { status, output } = git(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"]);
  const paths = output.split("\0");
  if (status !== 0 || paths.some((path) => isPythonPath(path) || /(^|\/)(dgr|pyproject)\.toml$/.test(path)))
    return false;
  if (!paths.some(isConfigPath)) return true;
  const noMatch = 1;
  return git(["grep", "--cached", "--quiet", "-E", FRAMEWORKS, "--", ":/*.py", ":/*.ipynb"]).status === noMatch;
}
