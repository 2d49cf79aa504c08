/** All tests share resident processes and caches, apart from the developer's. Importing torch for each would double their time. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stopResidents } from "../../src/trace/resident.ts";

export default function setup(): () => Promise<void> {
  const home = mkdtempSync(join(tmpdir(), "dgr-tests-"));
  Object.assign(process.env, { XDG_RUNTIME_DIR: home, XDG_CONFIG_HOME: home, DGR_CACHE_DIR: join(home, "cache") });
  for (const name of ["CI", "DGR_DAEMON", "DGR_UNCONFINED"]) delete process.env[name];
  return async () => {
    await stopResidents();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
}
