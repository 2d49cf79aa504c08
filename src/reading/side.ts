import type { SourceFile } from "../python/source-file.ts";
import type { Api } from "../values/database/api.ts";
import { Evaluator } from "../values/evaluator.ts";
import type { Project } from "../values/project.ts";
import { checkFile } from "./checks/file.ts";
import type { Fault, Reader } from "./fault.ts";
import { Gone } from "./gone.ts";

const NO_PAST: Omit<Reader, "evaluator"> = { earlier: () => undefined, gone: Gone.none };

/** One tree of a change, ready to be read. */
export class Side {
  constructor(
    private readonly api: Api,
    readonly project: Project,
    private readonly past = NO_PAST,
  ) {}

  over(texts: ReadonlyMap<string, string>): Side {
    return new Side(this.api, this.project.over(texts), this.past);
  }

  evaluate<T>(file: SourceFile, work: (evaluator: Evaluator) => T | Promise<T>): Promise<T> {
    const { api, project } = this;
    return project.withFiles(file, (open) => work(new Evaluator({ api, tree: project.tree, open })));
  }

  async faults(path: string): Promise<Fault[]> {
    const file = await this.project.file(path);
    return file ? this.evaluate(file, (evaluator) => checkFile({ ...this.past, evaluator }, file)) : [];
  }
}
