import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Set by the launcher, since a bundle lives in a cache, away from the package. */
const launch = (globalThis as { DGR_LAUNCH?: { packageRoot: string; bundle: string } }).DGR_LAUNCH;

/** The folder that holds `runner/` and `apidb/`. */
export const packageRoot: string = launch?.packageRoot ?? fileURLToPath(new URL("../..", import.meta.url));

/** Where the running code lies, unless it runs from the sources. */
export const bundleFolder: string | undefined = launch?.bundle;

/** Everything in here can be deleted at any time. */
export function cacheFolder(): string {
  return process.env.DGR_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "dgr-hook");
}

export function userSettingsFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "dgr-hook", "settings.toml");
}
