import type { apiRules } from "../finding/rules/api.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import type { Splice } from "../source/edits.ts";
import type { History } from "../values/database/api.ts";
import type { Place } from "../values/value.ts";

/** Splices of the faulty file, or of the one that `path` names. */
export type Patch = (Splice & { path?: string })[];

/** The number that stood where the change wrote another. */
export interface BaseValue {
  text: string;
  /** Whether the change wrote the new number nowhere else in the file, so that nothing was made to match it. */
  isAlone: boolean;
}

export type BaseValues = ReadonlyMap<PlainNode, BaseValue>;

/** Source text that, anywhere in the project, would make a fault doubtful. The strings narrow the search. */
export interface Excuse {
  strings: string[];
  pattern: RegExp;
}

/** Something that fails under one release of a library. */
export interface Fault extends Place {
  rule: keyof typeof apiRules;
  library: string;
  /** What is wrong, the same wherever the code stands, such as "numpy.float". */
  subject: string;
  /** `version` names the library and its version. */
  message(version: string): string;
  /** The call that the node is part of. */
  call?: PlainNode;
  /** False where it rests on an annotation, or where a subclass could mend it. */
  exact: boolean;
  /** Whether it is known from a change between releases or from a rule, and not only from an absence. */
  attested: boolean;
  excuse?: Excuse;
  /** The constants that it comes from. */
  origins?: Place[];
  details?(): string[];
  /** Best first. Each is checked before it is offered. */
  patches?(base: BaseValues): Patch[];
}

export function describeHistory(library: string, { before, after }: History, verb = "has it"): string[] {
  if (before[0]) return [`${library} ${before[0]} is the last known release that ${verb}`];
  return after[0] ? [`${library} ${after[0]} is the first known release that ${verb}`] : [];
}

/** The project gives something of this name to a library's module or object. */
export function patchedByProject(name: string): Excuse {
  const quoted = `["']${name}["']`;
  const patterns = [
    `(?<!\\bself)\\.${name}\\s*=(?!=)`,
    `(setattr\\(|modules\\[|modules\\.setdefault\\(|\\.__dict__).*\\b${name}["']`,
    // A loop that sets each of several names.
    `^(?=[^]*${quoted})[^]*setattr\\(\\s*(np|numpy|torch|nn|F|jax|jnp|tf|keras|transformers)\\s*,\\s*\\w`,
  ];
  return { strings: [name], pattern: new RegExp(patterns.join("|")) };
}

/** One of the project's classes may have a member of this name. */
export function definedByProject(name: string): Excuse {
  const pattern = `\\.${name}\\s*(:[^=\\n]+)?=(?!=)|^[ \\t]+(def ${name}\\(\\s*(self|cls)|${name}\\s*:)|(setattr|register_\\w+|add_module)\\(.*["']${name}["']`;
  return { strings: [name], pattern: new RegExp(pattern, "m") };
}

/** The project may give another value to an attribute from which a constant was read. */
export function reassigned(attributes: readonly string[]): Excuse | undefined {
  if (attributes.length === 0) return undefined;
  const pattern = `(?<!\\bself)\\.(${attributes.join("|")})\\s*[-+*/]*=(?!=)|setattr\\(\\s*(cfg|conf|arg|opt|setting)`;
  return { strings: [...attributes, "setattr("], pattern: new RegExp(pattern) };
}
