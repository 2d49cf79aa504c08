import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Tree } from "../change/tree.ts";
import { isConfigPath, isInstalledPath, isNotebookPath, isPythonPath } from "../source/file-kinds.ts";
import { LIMITS } from "../support/limits.ts";
import type { Shelf } from "./shelf.ts";
import { digestOf } from "./stamps.ts";
import { type Listing, TreeCopy } from "./tree-copy.ts";

/** New texts for some files of head. */
export type Patch = ReadonlyMap<string, string>;
export type Side = "base" | "head";

/** Models read vocabularies and small tables; what is bigger is a data set, which they must do without. */
const LARGEST_DATA_FILE = 2 << 20;
const MOST_DATA = 32 << 20;
const MOST_DATA_FILES = 500;
const NEVER_READ = /\.(md|rst|html|css|[jt]sx?|svg|gif|pdf|mp4|pyc)$|(^|\/)\.(\.|git|github)\//;

function filesFor(tree: Tree): string[] {
  const size = (path: string): number => tree.size(path) ?? 0;
  const wanted = tree.paths.filter((path) => !NEVER_READ.test(path) && !isInstalledPath(path));
  const isSource = (path: string): boolean => isPythonPath(path) || isConfigPath(path);
  const source = wanted.filter((path) => isSource(path) && (size(path) <= LIMITS.sourceBytes || isNotebookPath(path)));
  const data = wanted.filter((path) => !isSource(path) && size(path) <= LARGEST_DATA_FILE);
  let total = 0;
  const depth = (path: string): number => path.split("/").length;
  const fits = (path: string): boolean => {
    total += size(path);
    return total <= MOST_DATA;
  };
  return [
    ...source,
    ...data
      .sort((a, b) => depth(a) - depth(b))
      .slice(0, MOST_DATA_FILES)
      .filter(fits),
  ];
}

/** Text is written as UTF-8 with LF, whatever the file declared: the runner's positions must be those of `Tree.text`. */
function asWritten(text: string): string {
  return text.replace(/^((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+/, "$1utf-8");
}

/** Git's own id, so that a file from the work tree is seen to equal the committed one. */
function idOf(bytes: Buffer): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

async function listingOf(tree: Tree): Promise<Listing> {
  const entries = filesFor(tree).map(async (path) => {
    const read = async (): Promise<Buffer | string | undefined> => {
      const content = isPythonPath(path) || isConfigPath(path) ? await tree.text(path) : await tree.bytes(path);
      return typeof content === "string" ? asWritten(content) : content;
    };
    return [path, { id: tree.id?.(path) ?? idOf((await tree.bytes(path)) ?? Buffer.alloc(0)), read }] as const;
  });
  return new Map(await Promise.all(entries));
}

interface Loan {
  copy: TreeCopy;
  holds?: Side | Patch;
  written?: Promise<void>;
  users: number;
}

/** Base, head and head with patches, on disk. There are only as many copies as different trees in use at once. */
export class Snapshots {
  private readonly listings: Partial<Record<Side, Promise<Listing>>> = {};
  private readonly loans: Loan[] = [];

  constructor(
    private readonly folder: string,
    private readonly trees: Record<Side, Tree>,
    private readonly shelf?: Shelf,
  ) {}

  /** Changes with the name or content of any file that a job could read there. */
  async digest(side: Side): Promise<string> {
    return digestOf([...(await this.listing(side))].map(([path, { id }]) => path + id));
  }

  async lend<T>(tree: Side | Patch, use: (root: string) => Promise<T>): Promise<T> {
    const loan =
      this.loans.find(({ holds }) => holds === tree) ?? this.loans.find(({ users }) => users === 0) ?? this.newLoan();
    loan.users++;
    if (loan.holds !== tree) {
      loan.holds = tree;
      loan.written = this.write(loan.copy, tree);
    }
    // A copy that could not be written is never lent again or kept.
    await loan.written;
    return use(loan.copy.root).finally(() => loan.users--);
  }

  /** Leaves the copies for the next review. */
  shelve(): void {
    for (const { copy, users } of this.loans) if (users === 0) this.shelf?.keep(copy);
  }

  private newLoan(): Loan {
    const place = join(this.folder, String(this.loans.length));
    const loan = { copy: this.shelf?.take(place) ?? new TreeCopy(join(place, "tree")), users: 0 };
    this.loans.push(loan);
    return loan;
  }

  private async write(copy: TreeCopy, tree: Side | Patch): Promise<void> {
    const listing = new Map(await this.listing(typeof tree === "string" ? tree : "head"));
    for (const [path, text] of typeof tree === "string" ? [] : tree) {
      listing.set(path, { id: digestOf(text), read: async () => asWritten(text) });
    }
    await copy.become(
      listing,
      this.loans.map((loan) => loan.copy),
    );
  }

  private listing(side: Side): Promise<Listing> {
    this.listings[side] ??= listingOf(this.trees[side]);
    return this.listings[side];
  }
}
