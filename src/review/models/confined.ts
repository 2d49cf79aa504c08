import type { Report, SkippedCheck } from "../../finding/report.ts";
import { mayRunUnconfined } from "../../trace/runner-process.ts";

const NO_SCRIPTS =
  "nothing confines code on this system, so only imports and definitions ran. On Linux, install bubblewrap; " +
  "or set DGR_UNCONFINED=1 to run them with your own rights";

/** How the jobs of a review were confined. */
export class Confinements {
  weakest: Report["confinement"];

  readonly note = (confinement: Report["confinement"]): void => {
    if (this.weakest !== "none") this.weakest = confinement;
  };

  get skipped(): SkippedCheck[] {
    return this.weakest === "none" && !mayRunUnconfined() ? [{ check: "scripts and tests", reason: NO_SCRIPTS }] : [];
  }
}
