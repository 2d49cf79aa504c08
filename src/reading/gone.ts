/** The Python files that a change deletes or moves, and whether an import of one may still find something. */
import { join, posix } from "node:path";
import type { Change } from "../change/change.ts";
import { pinFormatOf } from "../environment/pins-formats.ts";
import { namesIn } from "../environment/site-packages.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { LIMITS } from "../support/limits.ts";

/** Besides those with requirements, these can say that a module is made, fetched or looked for somewhere else. */
const SETUP_FILE = /(^|\/)(\.git(ignore|modules)|\.env(rc)?|pytest\.ini|tox\.ini)$/;
const SETS_PATH = ["sys.path", "addsitedir"];
const MOST_SETUP_FILES = 100;

const wordsIn = (text: string): string[] => text.toLowerCase().replaceAll("-", "_").match(/\w+/g) ?? [];

export class Gone {
  private constructor(
    /** By its old path, each one's path in the change, which is the new one after a rename. */
    readonly paths: ReadonlyMap<string, string>,
    private readonly setupWords: ReadonlySet<string> = new Set(),
    private readonly pathSetters: readonly string[] = [],
    /** Where the interpreter imports from, if there is one. */
    private readonly folders?: readonly string[],
  ) {}

  static readonly none = new Gone(new Map());

  static async in({ files, head }: Change, folders?: readonly string[]): Promise<Gone> {
    const paths = new Map(
      files.flatMap(({ path, basePath }) =>
        basePath?.endsWith(".py") && !head.has(basePath) ? [[basePath, path] as const] : [],
      ),
    );
    if (paths.size === 0) return Gone.none;
    // The same change may have mended a launch script or a Dockerfile.
    const edited = files.map(({ path }) => path).filter((path) => !isPythonPath(path) && !/\.(md|rst)$/.test(path));
    const setup = [...head.paths.filter((path) => pinFormatOf(path) || SETUP_FILE.test(path)), ...edited];
    const textsOf = async (some: string[]) =>
      (await Promise.all(some.map((path) => head.text(path)))).map((text) => text ?? "");
    const isSmall = (path: string): boolean => (head.size(path) ?? 0) <= LIMITS.sourceBytes;
    const words = new Set((await textsOf(setup.filter(isSmall).slice(0, MOST_SETUP_FILES))).flatMap(wordsIn));
    return new Gone(paths, words, await textsOf(await head.mentioning(SETS_PATH)), folders);
  }

  /** Whether a top-level module has become a dependency; nothing where only an interpreter could tell. */
  isDependency(name: string): boolean | undefined {
    const holds = (folder: string): boolean =>
      namesIn(folder).some((entry) => entry.split(".")[0] === name && /\.(py|so|pyd)$/.test(entry)) ||
      namesIn(join(folder, name)).some((entry) => entry !== "__pycache__");
    return this.setupWords.has(name.toLowerCase()) || this.folders?.some(holds);
  }

  /** Whether the project may put this folder where Python looks for modules. */
  mayBeOnPath(folder: string): boolean {
    const name = posix.basename(folder);
    const isNamed = wordsIn(name).every((word) => this.setupWords.has(word));
    return (
      isNamed ||
      this.pathSetters.some((text) => text.includes(name)) ||
      !!this.folders?.some((each) => each.endsWith(`/${folder}`))
    );
  }
}
