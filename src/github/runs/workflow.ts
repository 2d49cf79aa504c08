/** The one workflow whose reports are believed. */
export const WORKFLOW_PATH = ".github/workflows/dgr-hook.yml";

/** A run's path may end in the ref from which its workflow was read. */
export function isOurWorkflow(path: string): boolean {
  return path === WORKFLOW_PATH || path.startsWith(`${WORKFLOW_PATH}@refs/`);
}
