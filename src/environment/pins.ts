import { posix } from "node:path";
import type { Tree } from "../change/tree.ts";
import { pinFormatOf, type Requirement } from "./pins-formats.ts";

export interface Pin {
  /** Alternatives, as one file may give for different platforms. Each is a PEP 440 specifier. */
  specifiers: string[];
  path: string;
}

/** By normalised distribution name. */
export type Pins = ReadonlyMap<string, Pin>;

/** The versions that a project asks for. A file is governed by the nearest folder that names a package. */
export class ProjectPins {
  /** The files that were needed and do not parse. */
  readonly unreadable = new Set<string>();
  private readonly files = new Map<string, string[]>();
  private readonly known = new Map<string, Promise<Pins>>();

  constructor(private readonly tree: Tree) {
    const found = tree.paths.flatMap((path) => {
      const format = path.endsWith(".py") && !path.endsWith("setup.py") ? undefined : pinFormatOf(path);
      return format ? [{ path, ...format }] : [];
    });
    for (const { path, folder } of found.sort((a, b) => a.rank - b.rank)) {
      this.files.set(folder, [...(this.files.get(folder) ?? []), path]);
    }
  }

  /** Folders with the same pins get the same object. */
  in(folder: string): Promise<Pins> {
    if (folder !== "." && !this.files.has(folder)) return this.in(posix.dirname(folder));
    const pins = this.known.get(folder) ?? this.read(folder);
    this.known.set(folder, pins);
    return pins;
  }

  /** What one file asks for; nothing if it does not parse. */
  async requirements(path: string): Promise<Requirement[]> {
    try {
      return (await pinFormatOf(path)?.read((await this.tree.text(path)) ?? "")) ?? [];
    } catch {
      this.unreadable.add(path);
      return [];
    }
  }

  private async read(folder: string): Promise<Pins> {
    const pins = new Map<string, Pin>();
    for (const path of this.files.get(folder) ?? []) {
      for (const [name, specifier] of await this.requirements(path)) {
        const pin = pins.get(name) ?? { specifiers: [], path };
        if (/\d/.test(specifier) && pin.path === path)
          pins.set(name, { path, specifiers: [...pin.specifiers, specifier] });
      }
    }
    return folder === "." ? pins : new Map([...(await this.in(posix.dirname(folder))), ...pins]);
  }
}
