import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { VERSION_SETS } from "../../scripts/version-sets.js";
import {
  outsideRange,
  placeAgainst,
  rangeOf,
  SUPPORTED,
  type Versioned,
} from "../../src/environment/supported-versions.ts";

const NAMES = Object.keys(SUPPORTED) as Versioned[];
const lineFor = (packages: Record<string, string>, version = "3.11.7") =>
  outsideRange({ path: "python", version, packages: new Map(Object.entries(packages)) });

test("each end holds all its releases and builds", () => {
  const { newest } = SUPPORTED.torch;
  for (const torch of ["2.0.0.post104", "2.0.0a0+git1234", "2.9.1+cpu", `${newest}.3`, `${newest}.0.dev20270101+cu130`])
    expect(lineFor({ torch, jax: "0.4.23", keras: "3.99.0", numpy: "0.1" })).toBeUndefined();
});

test("one line names all that is outside", () => {
  expect(lineFor({ jax: "0.4.9", transformers: "99.0.0", torch: "2.1.0" }, "3.99.0")).toBe(
    `Python 3.99.0 is newer than dgr-hook supports (${rangeOf("python")}); ` +
      `JAX 0.4.9 is older than dgr-hook supports (${rangeOf("jax")}); ` +
      `transformers 99.0.0 is newer than dgr-hook supports (${rangeOf("transformers")}), so checks may be missing or wrong`,
  );
});

test.each(NAMES)("the range of %s is the one that is tested, and the one in the manual", (name) => {
  const tested = (["oldest", "newest"] as const).map((end) => {
    const { conda, pip } = VERSION_SETS[end];
    const pins = [...conda, ...pip].map((pin) => pin.replace(/^pytorch=/, "torch=").split(/=+/));
    const version = pins.find(([pinned]) => pinned === name)?.[1] ?? "";
    expect(placeAgainst(version, SUPPORTED[name][end])).toBe(0);
    return version;
  });
  const row = `| ${[SUPPORTED[name].title, rangeOf(name), ...tested].join(" | ")} |`;
  expect(readFileSync("docs/versions.md", "utf8").split("\n")).toContain(row);
});
