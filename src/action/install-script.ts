/** The step in which a hosted runner installs a project's packages. uv decides, as the job runs, what fits together. */
import type { Requirements } from "./requirements.ts";

/** The likeliest to have wheels come first. The last, empty one leaves the choice to uv. */
const PYTHONS = '3.12 3.11 3.10 3.13 3.14 3.9 ""';

export const INSTALL_VARIABLES = {
  // It serves torch without the GPU's libraries. As with pip, the best version of any index wins.
  UV_INDEX: "https://download.pytorch.org/whl/cpu",
  UV_INDEX_STRATEGY: "unsafe-best-match",
  // Confined code cannot save bytecode, and would compile the framework at every import.
  UV_COMPILE_BYTECODE: "1",
};

/** Bash. Its output `python` is the interpreter. */
export function installScript({ before, after, declared, imported }: Requirements): string {
  const steps = [...before, 'uv venv --clear --python "$1" "$VIRTUAL_ENV"', ...after];
  return `export VIRTUAL_ENV="$RUNNER_TEMP/venv" UV_PROJECT_ENVIRONMENT="$RUNNER_TEMP/venv"
python="$VIRTUAL_ENV/bin/python"
wanted=(${declared})
install_for() {
  ${steps.join(" &&\n  ")}
}
add() {
  if uv pip install "\${wanted[@]}" "$1"; then wanted+=("$1"); else echo "::warning::$1 could not be installed"; fi
}

# A pinned package has wheels only for some Pythons. Take .python-version's, or else the first that works.
for version in $(uv python pin 2>/dev/null) ${PYTHONS}; do
  if install_for "$version"; then break; fi
  [ -n "$version" ] || { echo "::error::the project's packages install on no Python"; exit 1; }
done

# What the code imports, where the project does not ask for it.
imported=(${imported.join(" ")})
for name in "\${imported[@]}"; do
  "$python" -Ic "import importlib.util as u; exit(not u.find_spec('$name'))" || add "$name"
done

# A framework from before NumPy 2 does not refuse it, and says so only when it is imported.
if for name in torch tensorflow jax; do "$python" -Ic "import $name" 2>&1; done |
  grep -E 'NumPy 1\\.x|NumPy 2|numpy\\.dtype size'; then
  add 'numpy<2'
fi
echo "python=$python" >> "$GITHUB_OUTPUT"`;
}
