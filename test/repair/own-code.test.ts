/** Patches for the errors of plain Python, and the places where one that runs would not be what the author meant. */
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { edited, net, patchIn, reviewOf } from "../support/models.ts";

interface Row {
  base: string;
  edits: [string, string][];
  patch: string[];
}

const LAYER = "self.body = nn.Linear(6, 6)";
const PLAIN = net(LAYER, "return self.body(x)");
const andThen = (line: string, next: string): [string, string] => [line, `${line}\n        ${next}`];
const SHIFT = "import torch\n\n\ndef shift(x: torch.Tensor, amount=1.0):\n    return x + amount\n";

const FOUND_BY_READING: Record<string, Row> = {
  "a layer that is set, and used under another name": {
    base: PLAIN,
    edits: [andThen(LAYER, "self.to_gate = nn.Linear(6, 6)"), ["body(x)", "body(x) * self.gate(x)"]],
    patch: ["return self.body(x) * self.to_gate(x)"],
  },
  "a layer that was forgotten, beside a like one that is in use": {
    base: net(`${LAYER}\nself.first_norm = nn.LayerNorm(6)`, "return self.body(self.first_norm(x))"),
    edits: [["self.body(self.first_norm(x))", "self.norm(self.body(self.first_norm(x)))"]],
    patch: [],
  },
  "a function that no model calls": {
    base: SHIFT,
    edits: [["    return x + amount", "    scaled_amount = amount / 2\n    return x + scaled"]],
    patch: ["return x + scaled_amount"],
  },
};

const FOUND_BY_A_RUN: Record<string, Row> = {
  "a guard that was deleted": {
    base: net(LAYER, "h = self.body(x)\nif h.dtype != torch.long: h = h.long()\nreturn torch.eye(9)[h.clamp(0, 7)]"),
    edits: [
      ["        if h.dtype != torch.long: h = h.long()\n", ""],
      ["(0, 7)", "(0, 8)"],
    ],
    patch: ["if h.dtype != torch.long: h = h.long()"],
  },
  "a member that a rewritten line lost": {
    base: net(`${LAYER}\nself.body.bias.data.zero_()`, "return self.body(x)"),
    edits: [["self.body.bias.data.zero_()", "nn.init.zeros_(self.body)"]],
    patch: ["nn.init.zeros_(self.body.bias)"],
  },
  "a layer that was taken out": {
    base: net(`${LAYER}\nself.act = nn.ReLU()`, "h = self.body(x)\nreturn torch.bernoulli(self.act(h.tanh()))"),
    edits: [["self.act(h.tanh())", "h.tanh()"]],
    patch: [],
  },
  "a mask with no axis for the heads, applied in place": {
    base: net(LAYER, "h = self.body(x.flatten(1)[:, :6])\nscores = h[:, None].repeat(1, 5, 1)\nreturn scores"),
    edits: [["return scores", "hidden = h > 0\n        scores.masked_fill_(hidden, 0)\n        return scores"]],
    patch: ["scores.masked_fill_(hidden[:, None, :], 0)"],
  },
};

describe.each([FOUND_BY_READING, FOUND_BY_A_RUN])("group %#", (table) => {
  const rows = Object.entries(table).map(([name, row], index) => ({ name, path: `case${index}.py`, ...row }));
  let review: Promise<Report> | undefined;

  it.each(rows)("$name", async ({ path, patch }) => {
    review ??= reviewOf(
      Object.fromEntries(rows.map(({ path, base }) => [path, base])),
      Object.fromEntries(rows.map(({ path, base, edits }) => [path, edited(base, ...edits)])),
    );
    const report = await review;
    const errors = report.findings.filter(({ cause, severity }) => cause.path === path && severity === "error");
    expect(errors).toHaveLength(1);
    expect(patchIn(report, path)).toEqual(patch);
    expect(errors[0]?.fix?.verifiedBy ?? "").not.toContain("nothing was run");
  });
});
