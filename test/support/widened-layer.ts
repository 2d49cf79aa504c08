import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/support/locations.ts";

const read = (path: string): string => readFileSync(join(packageRoot, "examples/small-net", path), "utf8");

/** The example's model: `widened` forgets the consumer of the layer on line 12, and `mended` has it on line 14. */
export const NET = {
  base: read("base/models/net.py"),
  widened: read("change/models/net.py"),
  mended: read("change/models/net.py").replace("64 * 8 * 8", "128 * 8 * 8"),
};

/** The example repository before the change. */
export const SMALL_NET = { "models/net.py": NET.base, "tests/test_net.py": read("base/tests/test_net.py") };
