import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Defined by the bundler, since a bundle may live in a cache, away from the package. */
declare const BUNDLED_PACKAGE_ROOT: string | undefined;

/** The folder that holds `runner/` and `apidb/`. */
export const packageRoot: string =
  typeof BUNDLED_PACKAGE_ROOT === "string" ? BUNDLED_PACKAGE_ROOT : fileURLToPath(new URL("../..", import.meta.url));

/** Everything in here can be deleted at any time. */
export function cacheFolder(): string {
  return process.env.DGR_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "dgr-hook");
}
