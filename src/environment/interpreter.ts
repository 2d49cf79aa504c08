export interface Interpreter {
  /** The absolute path of the executable, with links left as they are: a virtual environment depends on that. */
  path: string;
  /** Installed distributions by normalised name ("torch", "tensorflow-cpu"), read from their metadata. */
  packages: ReadonlyMap<string, string>;
  /** Where it imports from. */
  folders?: readonly string[];
  /** Python's own, such as "3.11.7". */
  version?: string;
  /** How it was found, such as "the project's .venv". */
  origin?: string;
  /** The folder of the project that this environment belongs to, where its lock file lies. */
  project?: string;
}

/** Turns the runner's command line into one that confines it. Only `scratch` needs to be writable. */
export type Confine = (command: string[], folders: { readable: string[]; scratch: string }) => string[];

const FRAMEWORK = /^(torch|keras|tensorflow(-cpu|-gpu|-macos)?|tf-nightly|jax|flax)$/;

/** The installed frameworks, each as name and version. */
export function frameworksOf(interpreter: Interpreter): [string, string][] {
  return [...interpreter.packages].filter(([name]) => FRAMEWORK.test(name));
}
