export interface Interpreter {
  /** The absolute path of the executable, with links left as they are: a virtual environment depends on that. */
  path: string;
  /** Installed distributions by normalised name ("torch", "tensorflow-cpu"), read from their metadata. */
  packages: ReadonlyMap<string, string>;
}
