import { execFileSync } from "node:child_process";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";

const FRAMEWORKS = "torch|keras|tensorflow|jax|flax|lightning|transformers|timm|numpy|optax";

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

export const NOTHING_STAGED = "nothing is staged, so nothing was checked; `dgr-hook --base HEAD` checks the work tree";

/** "irrelevant" only if it is plain that nothing staged can matter. Any doubt or failure is left to the full reading. */
export function glanceAtIndex(): "empty" | "irrelevant" | "unknown" {
  const { status, output } = git(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"]);
  const paths = output.split("\0");
  if (status !== 0 || paths.some((path) => isPythonPath(path) || /(^|\/)(dgr|pyproject)\.toml$/.test(path)))
    return "unknown";
  if (!paths.some(isConfigPath)) return output === "" ? "empty" : "irrelevant";
  const noMatch = 1;
  const search = git(["grep", "--cached", "--quiet", "-E", FRAMEWORKS, "--", ":/*.py", ":/*.ipynb"]);
  return search.status === noMatch ? "irrelevant" : "unknown";
}
