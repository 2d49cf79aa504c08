/** What apidb/build records about a library. A scope is a module or a class, under the name that users know it by. */
export const FORMAT_VERSION = 1;

/** The member that describes a scope itself. */
export const HEADER = "";
/** The member whose `names` are those that the library's subclasses define. */
export const SUBCLASS_MEMBERS = "<subclasses>";

export interface Signature {
  /** As Python writes them, without `self`: "a", "b=1", "/", "*", "*args", "**kwargs". */
  parameters: string[];
  returns?: string;
  /** Accepted by a C function's parser, but not a form to show. */
  hidden?: boolean;
}

export interface Entry {
  /** A method is one that takes an instance. */
  kind: "module" | "class" | "function" | "method" | "property" | "value";
  /** The scope that describes this module or class, if it was read. */
  to?: string;
  signatures?: Signature[];
  /** Keywords that are accepted although no signature shows them. */
  also?: string[];
  /** Other words for parameters. */
  aliases?: Record<string, string>;
  /** The number of arguments proves nothing. */
  loose?: boolean;
  options?: Record<string, { values: string[]; caseless?: boolean }>;
  /** A class's scope, or "self". */
  returns?: string;
  /** The replacement, where the library names one. */
  deprecated?: string | true;
  /** Also the name of a submodule, which it hides. */
  importable?: boolean;
  /** A property with no setter. */
  readOnly?: boolean;
  /** In a header: more members may appear at run time. */
  open?: boolean;
  /** In a header: the scopes of the base classes, in lookup order. */
  bases?: string[];
  names?: string[];
}

/** For each member its variants, each with a bit set for every release that has it. */
export type StoredScope = Record<string, [releases: number, entry: Entry][]>;

export interface StoredIndex {
  version: number;
  releases: string[];
  /** The first scope of each shard; scopes are stored in the order of their names. */
  shards: string[];
}
