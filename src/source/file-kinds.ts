export function isNotebookPath(path: string): boolean {
  return path.endsWith(".ipynb");
}

/** A notebook counts: a tree gives its code cells as Python text. */
export function isPythonPath(path: string): boolean {
  return path.endsWith(".py") || isNotebookPath(path);
}

/** Files from which a model's sizes, or the versions of its libraries, may be read. */
export function isConfigPath(path: string): boolean {
  return /(\.(ya?ml|json|toml|cfg|ini|gin)|(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)|(^|\/)(Pipfile|(Pipfile|uv|poetry|pdm|pixi)\.lock))$/.test(
    path,
  );
}

/** Someone else's code that was installed or generated inside the repository. */
export function isInstalledPath(path: string): boolean {
  return /(^|\/)(site-packages|node_modules|\.ipynb_checkpoints|__pycache__)\//.test(path);
}

export function isTestFile(path: string): boolean {
  return /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/.test(path);
}
