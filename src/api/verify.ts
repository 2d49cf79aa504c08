import type { Change } from "../change/change.ts";
import type { StageResult } from "../finding/report.ts";

export interface VerifyOptions {
  /** The interpreter's distributions by normalised name. */
  installed?: ReadonlyMap<string, string>;
}

export async function verifyApis(_change: Change, _options: VerifyOptions): Promise<StageResult> {
  return { skipped: [{ check: "API verification", reason: "there is no API database yet" }] };
}
